"""FHIR R4 bundles, in JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

from oncodesk.clinical.matching import other_fluid
from oncodesk.clinical.readers.delivery import Delivery, SentValue, Status, Subject, as_text
from oncodesk.records.problems import Refusal

Resource = dict[str, Any]

_LOINC, _UCUM = "http://loinc.org", "http://unitsofmeasure.org"
_STATUSES = {
    **dict.fromkeys(("registered", "preliminary", "unknown"), Status.PRELIMINARY),
    **dict.fromkeys(("amended", "corrected"), Status.CORRECTED),
    **dict.fromkeys(("cancelled", "entered-in-error"), Status.CANCELLED),
}


def read(name: str, content: bytes) -> Delivery:
    try:
        document = json.loads(as_text(name, content), parse_float=str, parse_int=str)
        return Delivery(values=list(_Bundle(document).values()))
    except json.JSONDecodeError as error:
        raise Refusal(f"{name} is not whole JSON: see line {error.lineno}.") from None
    except (AttributeError, LookupError, TypeError, RecursionError) as error:
        raise Refusal(f"{name} is not a FHIR R4 bundle.") from error


class _Bundle:
    def __init__(self, document: Resource) -> None:
        self._resources: list[Resource] = []
        self._by_reference: dict[str, Resource] = {}
        self._server_of: dict[int, str] = {}
        self._contents_of: dict[int, dict[str, Resource]] = {}
        self._add(document, "")
        self._report_of = {
            id(result): report
            for report in self._all("DiagnosticReport")
            for reference in report.get("result", [])
            for result in self._with_members(self._follow(report, reference))
            if result
        }

    def _add(self, resource: Resource, url: str) -> None:
        self._resources.append(resource)
        if "id" in resource:
            self._by_reference[f"{resource['resourceType']}/{resource['id']}"] = resource
        if url:
            self._by_reference[url] = resource
        if on_server := re.fullmatch(r"(.+/)[^/]+/[^/]+", url):
            self._server_of[id(resource)] = on_server[1]
        # What a resource contains is known only to it and to its other contents.
        contents = resource.get("contained", [])
        self._resources += contents
        by_id = {own.get("id"): own for own in contents}
        self._contents_of |= dict.fromkeys(map(id, [resource, *contents]), by_id)
        for entry in resource.get("entry", []) if resource["resourceType"] == "Bundle" else []:
            if "resource" in entry:
                self._add(entry["resource"], entry.get("fullUrl", ""))

    def _all(self, kind: str) -> Iterator[Resource]:
        return (resource for resource in self._resources if resource["resourceType"] == kind)

    def _follow(self, origin: Resource, reference: Resource) -> Resource:
        """Empty if the bundle does not hold it."""
        target = reference.get("reference", "").partition("/_history")[0]
        if not target:
            return {}
        if target.startswith("#"):
            return self._contents_of[id(origin)].get(target[1:], {})
        # Two servers may each have a Patient/1. A relative reference means that of its own server.
        server = self._server_of.get(id(origin), "")
        found = self._by_reference.get(server + target) or self._by_reference.get(target, {})
        its_server = self._server_of.get(id(found), "")
        is_foreign = server and its_server not in ("", server) and not target.startswith(its_server)
        return {} if is_foreign else found

    def _with_members(self, panel: Resource) -> list[Resource]:
        return [panel, *(self._follow(panel, member) for member in panel.get("hasMember", []))]

    def _specimen(self, observation: Resource, report: Resource) -> Resource:
        """The report's serves, if it has only one. One that is not in the bundle is known by its label."""
        origin, reference = observation, observation.get("specimen", {})
        if not reference and len(report.get("specimen", [])) == 1:
            origin, reference = report, report["specimen"][0]
        return self._follow(origin, reference) or {
            "type": {"text": other_fluid(reference.get("display", ""))}
        }

    def values(self) -> Iterator[SentValue]:
        # Servers often list the newest first, but the last correction has to come last.
        numbered = enumerate(self._all("Observation"), 1)
        for number, observation in sorted(numbered, key=lambda pair: pair[1].get("issued", "")):
            report = self._report_of.get(id(observation), {})
            specimen = self._specimen(observation, report)
            status = _STATUSES.get(observation.get("status", ""), Status.FINAL)
            if _STATUSES.get(report.get("status", "")) is Status.CANCELLED:
                status = Status.CANCELLED
            collected = _moment(specimen.get("collection", {}), "collected")
            for part in (observation, *observation.get("component", [])):
                codings, quantity = part["code"].get("coding", []), part.get("valueQuantity", {})
                loinc = next((c.get("code", "") for c in codings if c.get("system") == _LOINC), "")
                units = [quantity.get("unit", ""), quantity.get("code", "")]
                number_sent = quantity.get("value") or part.get("valueInteger") or part.get("valueString", "")
                yield SentValue(
                    subject=self._subject(observation if "subject" in observation else report),
                    where=f"observation {number}",
                    test=_words(part["code"]),
                    code=loinc or next((coding.get("code", "") for coding in codings), ""),
                    is_loinc=bool(loinc),
                    value=quantity.get("comparator", "") + number_sent
                    or _words(part.get("valueCodeableConcept", {})),
                    unit=str(units[quantity.get("system") == _UCUM] or units[0] or units[1]),
                    taken=str(_moment(observation) or collected or _moment(report)),
                    specimen=_words(specimen.get("type", {})) or other_fluid(_words(report.get("code", {}))),
                    status=status,
                    fault=_objection(observation, part),
                )

    def _subject(self, resource: Resource) -> Subject:
        reference = resource.get("subject", {})
        patient = self._follow(resource, reference)
        identifiers = _in_use(patient.get("identifier", [])) or [reference.get("identifier", {})]
        record_numbers = [
            found
            for found in identifiers
            if any(coding.get("code") == "MR" for coding in found.get("type", {}).get("coding", []))
            or found.get("type", {}).get("text") == "MRN"
        ]
        names = _in_use(patient.get("name", [])) or [{"text": reference.get("display", "")}]
        name = next((name for name in names if name.get("use") == "official"), names[0])
        identifier = str((record_numbers or identifiers)[0].get("value", ""))
        return Subject(
            id=identifier,
            name="^".join([name.get("family", ""), *name.get("given", [])]).rstrip("^")
            or str(name.get("text", "")),
            born=str(patient.get("birthDate", "")),
            sex=str(patient.get("gender", "")),
            sample="" if identifier else str(reference.get("reference", "")),
        )


def _objection(observation: Resource, part: Resource) -> str:
    if observation.get("focus"):
        return "It is about someone or something other than the patient."
    if observation.get("modifierExtension") or part.get("modifierExtension"):
        return "It has an extension that changes its meaning."
    return ""


def _in_use(listed: list[Resource]) -> list[Resource]:
    """Former names and identifiers go last."""
    return sorted(listed, key=lambda one: one.get("use") in ("old", "maiden"))


def _moment(resource: Resource, name: str = "effective") -> str:
    period = resource.get(f"{name}Period", {})
    return resource.get(f"{name}DateTime") or resource.get(f"{name}Instant") or period.get("start", "")


def _words(concept: Resource) -> str:
    first = (concept.get("coding") or [{}])[0]
    return str(concept.get("text") or first.get("display") or first.get("code", ""))
