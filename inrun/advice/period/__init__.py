"""Where a period's money went, and what to change."""

from inrun.advice.period.report import period_report, period_spending

__all__ = ["period_report", "period_spending"]
