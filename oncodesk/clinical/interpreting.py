"""From what a laboratory sent to records. What could be read two ways becomes a question, never a guess."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from oncodesk.clinical import dates
from oncodesk.clinical.entries import parse_observation
from oncodesk.clinical.fields import Quantity, all_fields, lab_tests, with_unit
from oncodesk.clinical.matching import EGFR_GENE, is_blood, is_egfr, match_test
from oncodesk.clinical.numbers import read_quantity, unit_key
from oncodesk.clinical.readers.delivery import Delivery, Sent, SentValue, SentVariant, Status
from oncodesk.clinical.tables import spelling_key
from oncodesk.clinical.variants import parse_change, parse_gene
from oncodesk.records.clinical import Observation, Specimen, Variant
from oncodesk.records.patient import Identity
from oncodesk.records.problems import Refusal

LEAVE_OUT = "leave-out"
MAPPING = "test:"
"""Starts the key of each answer that is worth remembering."""
_YEAR_OR_MONTH = re.compile(r"\d{4}(-?\d\d)?")
_PLASMA = re.compile(r"plasma|serum|c[ft][- ]?dna|circulating|cell.?free|liquid(?!.based)|blood", re.I)
_TISSUE = re.compile(r"tissue|ffpe|tumou?r|biopsy|resection|cytology|primary|metasta", re.I)
_FLAG = re.compile(r"(?:(?<=\d)|(?<![/\s])\s+)\(?(?:HH?|LL?|High|Low|[*↑↓]+)\)?$")

Answers = Mapping[str, str]

AS_WHEN_TYPED = {"specimen": Specimen.TISSUE.value}
"""For the command line, where there is no one to ask."""


@dataclass(frozen=True)
class Question:
    key: str
    text: str
    options: dict[str, str] = field(default_factory=dict)
    """Labels by answer. With none, the answer is a date."""
    default: str | None = None


class Whose(NamedTuple):
    identity: Identity
    sample: str

    @property
    def is_named(self) -> bool:
        return bool(self.identity.id or self.identity.name)


@dataclass(frozen=True, eq=False)
class Line:
    """One thing that was sent, and what it becomes. With no record, `reason` says why not."""

    sent: SentValue | SentVariant
    whose: Whose
    record: Observation | Variant | None = None
    reason: str = ""

    @property
    def status(self) -> Status:
        return self.sent.status

    @property
    def as_sent(self) -> str:
        if isinstance(self.sent, SentValue):
            return f"{self.sent.test} {self.sent.value} {self.sent.unit}".strip()
        return " ".join([self.sent.gene, *self.sent.changes[:1]]).strip() or self.sent.where


@dataclass(frozen=True)
class Interpretation:
    lines: list[Line]
    questions: list[Question]
    """All that arose, answered or not."""
    answers: dict[str, str]

    @property
    def unanswered(self) -> list[Question]:
        return [question for question in self.questions if question.key not in self.answers]


def interpret(delivery: Delivery, answers: Answers) -> Interpretation:
    sent: list[SentValue | SentVariant] = [*delivery.values, *delivery.variants]
    reader = _Reader(sent, answers)
    lines = _standing([reader.line(one) for one in sent])
    return Interpretation(lines, list(reader.questions.values()), reader.answers)


class _Reader:
    def __init__(self, sent: list[SentValue | SentVariant], answers: Answers) -> None:
        self.questions: dict[str, Question] = {}
        self.answers: dict[str, str] = {}
        self._given = answers
        written = {text for one in sent for text in (one.taken, one.subject.born) if text}
        self._orders = dates.possible_orders(written)

    def line(self, sent: SentValue | SentVariant) -> Line:
        subject, sex = sent.subject, {"f": "female", "m": "male"}.get(sent.subject.sex[:1].lower())
        whose = Whose(Identity(id=subject.id, name=subject.name, sex=sex), subject.sample)
        try:
            if subject.born and not _YEAR_OR_MONTH.fullmatch(subject.born):
                born = self._day(subject.born, is_birth=True)
                whose = whose._replace(identity=replace(whose.identity, birth_date=born))
            if sent.fault:
                raise Refusal(sent.fault)
            return Line(
                sent, whose, self._value(sent) if isinstance(sent, SentValue) else self._variant(sent)
            )
        except Refusal as refusal:
            return Line(sent, whose, reason=str(refusal))

    def _ask(self, question: Question, left_out: str = "You chose to leave it out.") -> str:
        """Raises unless there is an answer to go on with."""
        earlier = self.questions.setdefault(question.key, question)
        earlier.options.update(question.options)
        answer = self._given.get(question.key) or question.default
        if answer is None:
            raise Refusal(question.text)
        self.answers[question.key] = answer
        if answer == LEAVE_OUT:
            raise Refusal(left_out)
        if question.options and answer not in question.options:
            raise Refusal(f"{question.text} It cannot be “{answer}”.")
        return answer

    def _day(self, text: str, is_birth: bool = False) -> date:
        readings = dates.readings(text, date.today(), is_birth)
        fitting = readings
        if dates.needs_order(text) and self._orders:
            fitting = {order: day for order, day in readings.items() if order in self._orders}
        if re.fullmatch(r"\d{5}([.,]\d+)?", text):
            raise Refusal(f"“{text}” is a spreadsheet's number for a day. Format that column as dates.")
        if not fitting:
            raise Refusal(f"“{text}” is not a date in the past.")
        if len(set(fitting.values())) == 1:
            return next(iter(fitting.values()))
        either = " or ".join(dates.spelled_out(day) for day in dict.fromkeys(fitting.values()))
        options = {order: order.replace("-", " ").capitalize() for order in fitting}
        return fitting[self._ask(Question("dates", f"Is “{text}” {either}?", options))]

    def _taken(self, sent: Sent, default: str | None = None) -> date:
        if sent.taken:
            return self._day(sent.taken)
        question = Question(
            "date", "When was the sample taken, where the file does not say?", default=default
        )
        return dates.parse_past_date(self._ask(question))

    def _value(self, sent: SentValue) -> Observation | Variant:
        is_cancelled = sent.status is Status.CANCELLED
        if not (sent.value or is_cancelled):
            raise Refusal("It has no value.")
        name = self._test(sent)
        if name == EGFR_GENE:
            return self._gene_result(sent)
        if is_cancelled:
            with suppress(Refusal):
                return parse_observation(name, _FLAG.sub("", sent.value), self._taken(sent), sent.unit)
            return Observation(name=name, value="", date=self._taken(sent))
        test = lab_tests()[name]
        comparator, value = self._measured(test, sent)
        return Observation(name=name, value=value, comparator=comparator, date=self._taken(sent))

    def _test(self, sent: SentValue) -> str:
        unit = _unit_of(sent)
        if found := match_test(sent.test, sent.code, sent.is_loinc, unit, sent.specimen):
            return found
        if is_egfr(sent.test):
            options = {"gfr": "Kidney function", EGFR_GENE: "The gene", LEAVE_OUT: "Leave it out"}
            return self._ask(Question("egfr", f"Is “{sent.test}” kidney function or the gene?", options))
        specimen = "" if is_blood(sent.specimen) else sent.specimen
        unknown = (
            f"It may not be from blood: “{specimen}”." if specimen else "OncoDesk does not know this test."
        )
        if not re.match(r"[<>≤≥= ]*[\d.,]+(?![-/\d])", sent.value) and sent.status is not Status.CANCELLED:
            raise Refusal(unknown)
        if "/100 leu" in sent.test.lower():
            raise Refusal("It is a share of the white cells, not a count.")
        named = list(dict.fromkeys(filter(None, [sent.test, sent.code, specimen])))
        tests = sorted(lab_tests().values(), key=lambda test: test.label.casefold())
        options = {LEAVE_OUT: "Leave it out"} | {test.name: test.label for test in tests}
        # The per cent sign tells a differential from the count of the same name.
        key = MAPPING + "/".join(map(spelling_key, named)) + "%" * (unit == "%")
        return self._ask(Question(key, f"Which test is “{', '.join(named)}”?", options, LEAVE_OUT), unknown)

    def _measured(self, test: Quantity, sent: SentValue) -> tuple[str, float]:
        unit = _unit_of(sent)
        number = _FLAG.sub("", sent.value).removesuffix(unit)
        trouble = f"{test.label} has no unit."
        if unit or not test.unit:
            try:
                return test.parse_bounded(number, unit)
            except Refusal as refusal:
                trouble = str(refusal)
            if unit == "%" and "%" not in (test.unit, *test.units):
                raise Refusal(f"{test.label} as a percentage is another test.")
        fitting = _units_for(test, number)
        if not fitting:
            test.parse_bounded(number, unit)
        options = {other: with_unit("", other).strip() for other in fitting} | {LEAVE_OUT: "Leave it out"}
        sent_as = with_unit(number.strip(), unit)
        text = (
            f"{test.label} cannot be {sent_as}. Which unit is meant?" if unit else f"{trouble} Which is it?"
        )
        key = f"unit:{test.name}" + (f":{unit_key(unit)}" if unit else "")
        return test.parse_bounded(number, self._ask(Question(key, text, options)))

    def _gene_result(self, sent: SentValue) -> Observation | Variant:
        if not sent.value:
            raise Refusal("It was cancelled, but names no variant. Check the record on the Genomics tab.")
        try:
            status = all_fields()["egfr_status"].parse(sent.value)
        except Refusal:
            shared = {
                name: getattr(sent, name) for name in ("subject", "where", "taken", "specimen", "status")
            }
            return self._variant(SentVariant(gene="EGFR", changes=(sent.value,), **shared))
        if status == "wild-type" and _PLASMA.search(sent.specimen):
            raise Refusal("A negative result in plasma does not show that the tumour is wild type.")
        return Observation(name="egfr_status", value=status, date=self._taken(sent, str(date.today())))

    def _variant(self, sent: SentVariant) -> Variant:
        gene, fraction = parse_gene(sent.gene), sent.allele_fraction
        change = _readable_change(gene, sent)
        if fraction is not None and not 0 < fraction <= 1:
            raise Refusal(f"An allele fraction cannot be {fraction:g}.")
        specimen = (
            "plasma" if _PLASMA.search(sent.specimen) else "tissue" if _TISSUE.search(sent.specimen) else ""
        )
        if not specimen:
            text = f"Is “{sent.specimen}” tissue or plasma?" if sent.specimen else "Is this tissue or plasma?"
            options = {option.value: option.capitalize() for option in Specimen}
            key = ":".join(filter(None, ["specimen", spelling_key(sent.specimen)]))
            specimen = self._ask(Question(key, text, options))
        return Variant(
            gene=gene,
            change=change,
            allele_fraction=fraction and round(fraction, 6),
            specimen=Specimen(specimen),
            date=self._taken(sent, str(date.today())),
        )


def _readable_change(gene: str, sent: SentVariant) -> str:
    refusals = []
    for change in sent.changes:
        try:
            return parse_change(gene, change)
        except Refusal as refusal:
            refusals.append(refusal)
    raise refusals[0] if refusals else Refusal("It names no change.")


def _unit_of(sent: SentValue) -> str:
    """One written beside the number comes first."""
    stated = sent.unit or "%" * ("%" in sent.test)
    with suppress(Refusal):
        return read_quantity(_FLAG.sub("", sent.value)).unit or stated
    return stated


def _units_for(test: Quantity, number: str) -> list[str]:
    """One for each scale on which the number is possible."""
    scales: dict[float, str] = {}
    for unit in (test.unit, *test.units):
        with suppress(Refusal):
            test.parse_bounded(number, unit)
            scales.setdefault(test.factor(unit), unit)
    return list(scales.values())


def cancels(cancellation: Observation, result: Observation) -> bool:
    """A cancellation that repeats a value cancels only that value."""
    return cancellation.value in ("", result.value)


def _reports_egfr_variant(line: Line) -> bool:
    """Even one that could not be read."""
    if isinstance(line.record, Variant):
        return line.record.gene == "EGFR"
    return isinstance(line.sent, SentVariant) and line.sent.gene.upper() == "EGFR" and not line.sent.fault


def _standing(lines: list[Line]) -> list[Line]:
    """The record holds one result for a test on a day: the last sample's, as last corrected."""
    reasons: dict[Line, str] = {}
    standing: dict[object, Line] = {}
    reported = (x for x in lines if x.status is not Status.CANCELLED)
    mutant = {x.whose for x in reported if _reports_egfr_variant(x)}
    for line in lines:
        record = line.record
        if isinstance(record, Variant):
            variant = line.whose, record.gene, record.change, record.specimen, record.date
            first = standing.setdefault(variant, line)
            if line.status is Status.CANCELLED and first.status is not Status.CANCELLED:
                standing[variant], reasons[first] = line, f"It is cancelled by {line.sent.where}."
            elif first is not line:
                reasons[line] = f"It repeats {first.sent.where}."
        elif record and record.name == "egfr_status" and record.value != "mutant" and line.whose in mutant:
            reasons[line] = "The same file reports an EGFR variant."
        elif record:
            slot = line.whose, record.name, record.date
            if earlier := standing.get(slot):
                standing[slot], beaten = (line, earlier) if _replaces(line, earlier) else (earlier, line)
                how = "cancelled" if standing[slot].status is Status.CANCELLED else "superseded"
                reasons[beaten] = f"It is {how} by {standing[slot].sent.where}."
            else:
                standing[slot] = line
    return [replace(line, record=None, reason=reasons[line]) if line in reasons else line for line in lines]


def _replaces(new: Line, old: Line) -> bool:
    assert isinstance(new.record, Observation) and isinstance(old.record, Observation)
    times = dates.time_of(new.sent.taken), dates.time_of(old.sent.taken)
    is_other_sample = all(times) and times[0] != times[1]
    if old.status is Status.CANCELLED:
        return is_other_sample or old.record.value != new.record.value
    if new.status is Status.CANCELLED:
        return not is_other_sample and cancels(new.record, old.record)
    return times[0] > times[1] if is_other_sample else new.status >= old.status
