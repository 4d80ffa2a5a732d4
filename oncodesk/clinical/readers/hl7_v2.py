"""HL7 version 2 result messages (ORU), alone or in a batch."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import hl7

from oncodesk.clinical.matching import other_fluid
from oncodesk.clinical.readers.delivery import Delivery, SentValue, Status, Subject, as_text
from oncodesk.records.problems import Refusal

# The library logs a stray segment whole, with the patient's name.
hl7.util.logger.disabled = True

# HL7 table 0085. Anything else is an order or a note, with no result yet.
_STATUSES = {
    **dict.fromkeys("PRS", Status.PRELIMINARY),
    **dict.fromkeys(("F", "U", "V", "B", ""), Status.FINAL),
    **dict.fromkeys("CA", Status.CORRECTED),
    **dict.fromkeys("XDW", Status.CANCELLED),
}


@dataclass
class _Order:
    subject: Subject
    taken: str = ""
    specimen: str = ""
    is_cancelled: bool = False
    results: list[hl7.Segment] = field(default_factory=list)


def read(name: str, content: bytes) -> Delivery:
    lines = (line.strip() for line in as_text(name, content).replace("\ufeff", "").splitlines())
    delivery = Delivery()
    try:
        for number, text in enumerate(hl7.split_file("\r".join(filter(None, lines))), 1):
            message = hl7.parse(text)
            if (kind := _part(message[0], 9)) not in ("ORU", "OUL"):
                delivery.remarks.append(f"Message {number} is {kind or 'of no kind'}, not a result (ORU).")
                continue
            if _part(message[0], 11) in ("T", "D"):
                delivery.remarks.append(f"The sender marked message {number} as training or debugging data.")
            results = [(order, result) for order in _orders(message) for result in order.results]
            delivery.values += [
                _value(order, result, f"message {number}, result {place}")
                for place, (order, result) in enumerate(results, 1)
            ]
    except (hl7.HL7Exception, AssertionError, IndexError, ValueError) as error:
        raise Refusal(f"{name} cannot be read as HL7 version 2 ({type(error).__name__}).") from error
    return delivery


def _orders(message: hl7.Message) -> Iterator[_Order]:
    """A specimen follows its order, except in OUL^R21 to R23, where it leads all the orders made on it."""
    specimen_leads = _part(message[0], 9, 2) in ("R21", "R22", "R23")
    order = leading = _Order(Subject())
    for segment in message:
        match str(segment[0]):
            case "PID":
                yield order
                order = leading = _Order(_subject(segment))
            case "OBR":
                yield order
                taken, specimen = _part(segment, 7) or leading.taken, leading.specimen or _coded(segment, 15)
                specimen = specimen or other_fluid(_coded(segment, 4))
                order = _Order(order.subject, taken, specimen, _part(segment, 25) == "X")
            case "SPM":
                if specimen_leads:
                    yield order
                    order = leading = _Order(order.subject)
                order.taken, order.specimen = order.taken or _part(segment, 17), _coded(segment, 4)
            case "OBX":
                order.results.append(segment)
    yield order


def _subject(pid: hl7.Segment) -> Subject:
    repeats = range(1, len(pid[3]) + 1) if len(pid) > 3 else ()
    record_number = next((repeat for repeat in repeats if _part(pid, 3, 5, repeat) == "MR"), 1)
    return Subject(
        id=_part(pid, 3, 1, record_number) or _part(pid, 2),
        name="^".join(_part(pid, 5, component) for component in (1, 2, 3)).rstrip("^"),
        born=_part(pid, 7),
        sex=_part(pid, 8),
    )


def _value(order: _Order, obx: hl7.Segment, where: str) -> SentValue:
    # The test has up to two codes, of three components each.
    loinc = next((_part(obx, 3, start) for start in (1, 4) if _part(obx, 3, start + 2) == "LN"), "")
    status = Status.CANCELLED if order.is_cancelled else _STATUSES.get(_part(obx, 11).upper())
    value, unit = _part(obx, 5), _part(obx, 6) or _part(obx, 6, 2)
    if _part(obx, 2) == "SN":
        value = "".join(_part(obx, 5, component) for component in (1, 2, 3, 4)).removeprefix("=")
    elif _part(obx, 2) in ("CE", "CWE", "CNE"):
        value = _part(obx, 5, 2) or value
    # Senders forget that the ^ of 10^9/L ends a component.
    if re.fullmatch(r"[x×*]?10", unit):
        unit = f"{unit}^{_part(obx, 6, 2)}"
    several = "It has several values." if _part(obx, 5, repeat=2) else ""
    return SentValue(
        subject=order.subject,
        where=where,
        test=_part(obx, 3, 2) or _part(obx, 3, 5) or _part(obx, 3),
        code=loinc or _part(obx, 3),
        is_loinc=bool(loinc),
        value=value,
        unit=unit,
        taken=_part(obx, 14) or order.taken,
        specimen=order.specimen,
        status=Status.PRELIMINARY if status is None else status,
        fault="It has no result yet." if status is None else several,
    )


def _coded(segment: hl7.Segment, number: int) -> str:
    return f"{_part(segment, number)} {_part(segment, number, 2)}".strip()


def _part(segment: hl7.Segment, number: int, component: int = 1, repeat: int = 1) -> str:
    try:
        text = segment.extract_field(field_num=number, repeat_num=repeat, component_num=component)
    except IndexError:
        return ""
    return "" if text == '""' else text.strip()
