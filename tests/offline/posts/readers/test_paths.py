import jmespath
from hypothesis import given
from hypothesis import strategies as st

from offline.posts.readers.shapes.paths import compile_path

VALUES = st.recursive(
    st.sampled_from([None, False, 0, 2, "", "x"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
)
FORMS = [
    "({}) || ({})",
    "({}) && ({})",
    "{} | {}",
    "[{}, {}][]",
    "({})[?{}].a",
    "{{a: {}, b: {}}}",
    "!({}) || {}",
]
PATHS = st.recursive(
    st.sampled_from(["a", "a.b", "b[0]", "a[-2].b", "@", "a == 'x'", "[*].a", "b[1:]", "*.a", "type(a)"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=6,
)


@given(PATHS, VALUES, VALUES)
def test_a_path_gives_what_the_library_gives(path, a, b):
    assert compile_path(path)({"a": a, "b": b}) == jmespath.search(path, {"a": a, "b": b})


def test_a_key_is_never_taken_for_code():
    assert compile_path('"\') or {0} ("')({"') or {0} (": 1}) == 1
