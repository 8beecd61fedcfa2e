"""Random text that is dense in what opens and closes strings and comments."""

from hypothesis import strategies as st

from gitvec.syntax.text.lexer import START, STOP

KINDS = "c java go rs groovy js py rb pl php sh yml sql lua css json html unknown".split()
"""One kind of file for each style that the lexer knows."""

_MARKS = rb"""/* */ // / # -- <!-- --> <? ?> << <<END END ' " ''' ` \ [ ] ( = == : { ; r a bC_d 12""".split()
texts = st.lists(
    st.sampled_from([*_MARKS, b'"""', b" ", b"\n", b"\n", b"\r\n"]) | st.binary(max_size=2), max_size=60
).map(b"".join)


def words(lexed):
    return [lexed.text[start:stop] for start, stop in lexed.tokens[:, [START, STOP]]]
