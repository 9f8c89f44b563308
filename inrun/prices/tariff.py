"""All the prices of one model, in a form that needs no price list to read."""

from msgspec import Struct

from inrun.prices.price import Price

DAY = 24 * 60 * 60


class Period(Struct, frozen=True, array_like=True):
    """A price that holds from the day `since`, and on each day from `time_of_day`. Both are UTC seconds."""

    since: int
    time_of_day: int
    price: Price


# Periods in ascending order, by mode: "fast", "batch" and so on, or "" for the standard one.
Tariff = dict[str, list[Period]]


def price_in(tariff: Tariff, mode: str, at: float) -> Price | None:
    periods = tariff.get(mode)
    if not periods:
        return None
    at_that_time = [period for period in periods if period.time_of_day <= at % DAY] or periods
    return next((each for each in reversed(at_that_time) if each.since <= at), at_that_time[0]).price
