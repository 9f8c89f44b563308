"""Where a period's money went, and what to change."""

from inrun.advice.period.report import period_report

__all__ = ["period_report"]
