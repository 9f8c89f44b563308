"""Records what the plugin says that a request really held."""

import logging
import time
from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError, structs
from xxhash import xxh3_64_hexdigest

from inrun.hosts import opencode
from inrun.hosts.decoding import decode_as
from inrun.hosts.opencode.hourly_writes import HourlyWrites
from inrun.hosts.opencode.payloads import SentReport
from inrun.settings.opt_out import opted_out_by
from inrun.store import Store
from inrun.store.requests import LiveSession
from inrun.store.trims import input_key
from inrun.store.working_sets import WorkingSetBlock
from inrun.trace import SentRequest

log = logging.getLogger(__name__)


def record_report(store: Store, report: SentReport) -> None:
    if opted_out_by(report.directory):
        return
    info, epoch = report.info, epoch_name(report.epoch)
    with store.transaction():
        unfolded = store.decisions.mark_whole(info.session, report.whole)
        whole = {*report.whole, *map(input_key, report.whole)}.difference(report.trimmed)
        unfolded |= store.trims.drop(info.session, list(whole))
        block = WorkingSetBlock(report.block, report.tally.observed_block)
        store.working_sets.set_block(info.session, epoch, report.directory, block)
        # A request that failed has no usage, and has saved nothing.
        if not info.tokens.usage.prompt:
            return
        # A fork that the server has not met yet.
        store.decisions.inherit(info.session, report.folded)
        folded = store.decisions.mark_delivered(info.session, report.folded, info.model)
        newly_trimmed = store.trims.undelivered(info.session, report.trimmed)
        trimmed = store.trims.mark_delivered(info.session, report.trimmed, info.model)
        hourly = HourlyWrites(report.directory, info.time.created / 1000)
        usage = hourly.marked(info.tokens.usage, info.provider, info.model, v2=report.is_of_v2)
        store.requests.add(
            LiveSession(info.session, opencode.NAME, report.directory),
            SentRequest(
                id=info.id,
                at=info.time.created / 1000,
                epoch=epoch,
                provider=info.provider,
                model=info.model,
                usage=usage,
                carried=structs.replace(
                    report.tally, folded=folded, trimmed=trimmed, block=len(report.block)
                ),
                block_hash=xxh3_64_hexdigest(report.block.encode()),
                unfolded=unfolded,
                compacts_at=report.limit.compacts_at,
                newly_trimmed=newly_trimmed,
            ),
        )


def read_outbox(store: Store, outbox: Path) -> None:
    """Takes in the reports that plugins left while the server was away."""
    # Moved first, so that a plugin's next line starts a new file. A report read twice counts once.
    with suppress(FileNotFoundError):
        outbox.rename(outbox.with_suffix(f".{time.time_ns()}.taken"))
    for taken in sorted(outbox.parent.glob(f"{outbox.stem}.*.taken")):
        with suppress(FileNotFoundError), taken.open("rb") as lines:
            for line in lines:
                try:
                    record_report(store, decode_as(SentReport, line))
                except DecodeError as error:
                    log.warning("Skipped a line of %s: %s", outbox, error)
            taken.unlink()


def epoch_name(milliseconds: float) -> str:
    return f"{milliseconds:.0f}"
