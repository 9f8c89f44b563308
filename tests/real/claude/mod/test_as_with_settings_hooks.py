"""Tests of the settings hooks that hold word for word with the mod, which this folder's `rig` runs."""

# ruff: noqa: F401

import pytest

from tests.real.claude.test_leaving import test_a_resumed_session_and_its_fork_fold_against_what_they_kept
from tests.real.claude.test_other_settings import test_deny_and_ask_rules_still_hold
from tests.real.claude.test_outages import (
    test_a_killed_or_stalled_server_shows_no_error_and_folding_goes_on_when_it_is_back,
    test_disabled_or_observing_it_changes_no_request,
)
from tests.real.claude.test_reads import (
    test_a_line_changed_and_restored_in_the_same_answer_as_the_read_shows,
    test_a_read_of_a_written_file_points_at_the_write,
    test_parallel_reads_each_get_their_own_note,
    test_the_hosts_unchanged_stub_hides_no_change_that_keeps_the_mtime,
    test_the_hosts_unchanged_stub_never_stands_for_a_folded_read,
)
from tests.real.claude.test_savings import (
    test_the_saving_is_the_difference_between_the_bills_and_observing_predicts_it,
)
from tests.real.claude.test_working_set import (
    test_it_comes_at_the_start_stays_on_a_resume_and_is_swapped_at_a_compaction,
)

pytestmark = pytest.mark.host
