"""Text as terms: stems, with common synonyms folded together, and figures."""

import re
import unicodedata
from functools import lru_cache
from threading import Lock

from snowballstemmer.english_stemmer import EnglishStemmer

# Every pattern in this package runs on pieces no longer than this, which bounds its time.
LONGEST_SENTENCE = 700


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = word_set("""
    a an the and or but if so as of to in on at by for from with into onto about over under than
    then that this these those there here it its they them their he she him his her we us our you
    your i me my is are was were be been being am do does did done has have had having will would
    shall should can could may might must which who whom whose what when where why how while also
    such both either each other own same very too just s t ll ve re d m et al eg ie etc per via vs
    versus up out off through between among within because since although though however whereas
    thus therefore whether still yet even some one ones itself themselves rather instead any against
""")
NEGATORS = word_set("no not never none nobody nothing neither nor cannot without nowhere")

_SYNONYMS = """
    evidence packet source document passage study research paper literature
    show demonstrate establish prove proof proven confirm shown
    increase rise rose risen raise higher grow grew
    reduce reduction decrease lower drop fall fell cut
    improve better benefit gain boost help helpful
    harm harmful hurt worse damage
    complete exhaustive comprehensive full entire whole
    incomplete partial subset
    all every everyone everything universal universally always
    cause causal causation
    small little minor modest slight tiny
    large big major substantial
    doctor physician clinician gp
    urgent immediate immediately promptly
    medicine medication drug
    find found finding
    need require necessary
    buy purchase bought
    begin start began
    stop cease discontinue halt
    wrong false incorrect untrue
    child children kid
    people person individual
    say said
    give gave given
    make made
    know knew known
    take took taken
    pay paid
"""
_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: str(n) for n, word in enumerate(_NUMBER_WORDS.split(), 2)} | {"zero": "0"}
_PLAIN = str.maketrans("‘’“”−–‑", "''\"\"---", "*`")
_TOKEN = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|[^\W\d_][^\W_]*")
_CONTRACTION = re.compile(r"\b(?:can't|can not)|(?:\bwo)?n't\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[.!?][\"')\]])\s+|(?<=[。！？])")
_ABBREVIATION = re.compile(r"\b(?:al|e\.g|i\.e|vs|dr|mr|mrs|ms|approx|fig|u\.s|max|pts|v)\.$", re.I)

_stemmer = EnglishStemmer()
_stemming = Lock()


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    # The stemmer keeps its state on itself.
    with _stemming:
        return str(_stemmer.stemWord(word))


_FOLDED = {
    _stem(word): _stem(group.split()[0])
    for group in _SYNONYMS.strip().splitlines()
    for word in group.split()
}


@lru_cache(maxsize=100_000)
def term(word: str) -> str:
    if word[0].isdigit():
        figure = word.replace(",", "")
        return figure.rstrip("0").rstrip(".") if "." in figure else figure
    if word in _NUMBERS:
        return _NUMBERS[word]
    stem = _stem(word) if len(word) < 40 else word
    return _FOLDED.get(stem, stem)


def plain(text: str) -> str:
    """Without emphasis marks, typographic variants and contractions."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    text = text.translate(_PLAIN)
    if "'t" in text or "can not" in text:
        text = _CONTRACTION.sub(lambda m: "cannot" if m[0][0] in "cC" else " not", text)
    return text


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


def terms_of(words: list[str]) -> frozenset[str]:
    return frozenset(term(w) for w in words if w not in FUNCTION_WORDS and w not in NEGATORS)


def terms(text: str) -> frozenset[str]:
    return terms_of(tokens(text))


def sentences(line: str) -> list[str]:
    """The sentences of one line. An overlong one is cut into pieces."""
    found: list[str] = []
    for piece in _SENTENCE_END.split(" ".join(line.split())):
        if found and len(found[-1]) < LONGEST_SENTENCE and _ABBREVIATION.search(found[-1][-9:]):
            found[-1] += " " + piece
        elif piece:
            found.append(piece)
    return [part for sentence in found for part in _cut(sentence)]


def _cut(sentence: str) -> list[str]:
    parts, start = [], 0
    while len(sentence) - start > LONGEST_SENTENCE:
        limit = start + LONGEST_SENTENCE
        space = sentence.rfind(" ", limit - 100, limit)
        end = space if space > 0 else limit
        parts.append(sentence[start:end])
        start = end
    return [*parts, sentence[start:]]


def pattern(source: str) -> re.Pattern[str]:
    """A pattern for lower-case text. Line breaks and their indentation are not part of it."""
    return re.compile(re.sub(r"\n\s*", "", source))
