import json
import re
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from inrun.edits import ListItem, MarkedBlock, Setting, json_syntax
from inrun.edits.steps import Document, Trail

PATH = Path("/file")
FEATURES = ["a", "b", "c"]

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('xé"\\{],', max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("xy", max_size=2), inner, max_size=2),
    max_leaves=4,
)
members = st.dictionaries(st.sampled_from([*FEATURES, "other"]), values)
settings_data = st.fixed_dictionaries({}, optional={"env": members, "hooks": st.lists(values, max_size=2)})


@st.composite
def settings_texts(draw):
    text = json.dumps(draw(settings_data), indent=draw(st.sampled_from([None, 0, 4, "\t"])))
    text = draw(st.sampled_from(["", "\ufeff"])) + text + draw(st.sampled_from(["", "\n"]))
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@st.composite
def json_patches(draw):
    feature, value = draw(st.sampled_from(FEATURES)), draw(values)
    item = ListItem(PATH, ("hooks",), {f"inrun-{feature}": value}, f"inrun-{feature}")
    return feature, draw(st.sampled_from([Setting(PATH, ("env", feature), value), item]))


lines = st.text("x #\n\r\ufeff", max_size=8)
blocks = st.builds(lambda name, body: (name, MarkedBlock(PATH, name, body)), st.sampled_from(FEATURES), lines)
json_cases = st.tuples(
    settings_texts() | st.sampled_from([None, "", " \n"]), st.lists(json_patches(), max_size=6)
)
block_cases = st.tuples(st.none() | lines, st.lists(blocks, max_size=6))


def patched(text, patches):
    document = Document(text, Trail())
    for feature, patch in patches:
        document = document.with_patch(feature, patch)
        assert document.with_patch(feature, patch) == document
    return document


@given(json_cases | block_cases, st.permutations(FEATURES))
def test_undoing_in_any_order_gives_the_bytes_that_the_remaining_features_alone_would(case, order):
    original, patches = case
    document = patched(original, patches)
    for feature in order:
        document = document.without(feature)
        patches = [each for each in patches if each[0] != feature]
        assert document.text == patched(original, patches).text
    assert document.text == original


@given(settings_texts(), st.lists(json_patches(), max_size=6), st.permutations(FEATURES))
def test_after_a_host_rewrites_the_file_an_undo_removes_only_inruns_part(original, patches, order):
    document = patched(original, patches)
    rewritten = {"added": 1, **json.loads(document.text.encode())}
    document = Document(json.dumps(rewritten, indent=3, sort_keys=True), document.trail)
    for feature in order:
        document = document.without(feature)
    assert json.loads(document.text) == {"added": 1, **json.loads(original.encode())}
    assert not document.has_edited_part


COMMENTS = ['/* é " // */', '// 🙂 " /* , \n', "// é\r\n"]


@st.composite
def commented(draw, value):
    """Its JSON, with space or a comment anywhere, and some trailing commas."""

    def gap():
        return "".join(draw(st.lists(st.sampled_from([" ", "\n  ", *COMMENTS]), max_size=2)))

    def written(value):
        if not isinstance(value, dict | list):
            return gap() + json.dumps(value, ensure_ascii=False) + gap()
        if isinstance(value, list):
            (opening, closing), entries = "[]", list(map(written, value))
        else:
            (opening, closing), entries = "{}", [f"{written(k)}:{written(v)}" for k, v in value.items()]
        trailing = "," if entries and draw(st.booleans()) else ""
        return f"{gap()}{opening}{','.join(entries)}{trailing}{gap()}{closing}{gap()}"

    return written(value)


def comments_of(text):
    return re.findall("|".join(map(re.escape, COMMENTS)), text.replace("\r\n", "\n").replace("é\n", "é\r\n"))


@given(st.data(), settings_data, st.sampled_from([None, "", "x"]), st.lists(json_patches(), max_size=4))
def test_comments_outlive_a_change_and_its_undo_after_an_edit(data, settings, shorthand, patches):
    # What is replaced takes the comments inside it along.
    settings["env"] = shorthand or {"other": settings.get("env")}
    if shorthand is None:
        del settings["env"]
    original = data.draw(commented(settings))
    patches = [(f, structs.replace(p, allows_comments=True, expands_strings=True)) for f, p in patches]
    document = patched(original, patches)
    assert json_syntax.loads(document.text) == json.loads(patched(json.dumps(settings), patches).text)
    assert comments_of(document.text) == comments_of(original)
    assert document.without(None).text == original

    undone = Document(f"\n{document.text}", document.trail).without(None)
    assert (json_syntax.loads(undone.text), undone.has_edited_part) == (settings, False)
    assert comments_of(undone.text) == comments_of(original)
