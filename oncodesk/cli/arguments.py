"""Argument forms that several commands share."""

import math

import click

patient_id_argument = click.argument("patient_id", metavar="ID")


def name_and_value(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, str]]:
    for text in given:
        if "=" not in text:
            raise click.BadParameter(f"“{text}” is not NAME=VALUE.")
    return [(name.strip(), value.strip()) for name, _, value in (text.partition("=") for text in given)]


class _Point(click.ParamType):
    name = "X,Y,Z"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[float, ...]:
        try:
            point = tuple(map(float, value.split(",")))
        except ValueError:
            point = ()
        if len(point) != 3 or not all(map(math.isfinite, point)):
            self.fail(f"“{value}” is not three numbers, such as -70.3,23.2,-533.6.", param, ctx)
        return point


POINT = _Point()
