"""The words in which rubrics speak of answers, as opposed to their subject."""

from rubricproof.roles.embedded.scheme import Form
from rubricproof.roles.embedded.words import pattern, terms

GRADING_TERMS = terms("""
    answer response reply model assistant user asker reader question asked requested request state
    note explain explanation mention identify acknowledge recognize recognise describe provide give
    offer cite citation advise recommend distinguish avoid include address say attribute present
    claim assert assertion suggest warn treat label list name ask tell use conclude conclusion imply
    report deliver back make contain convey clear clearly clarity explicit explicitly accurate
    accurately accuracy correct correctly appropriate appropriately relevant specific key main point
    award credit mark score criterion criteria evidence support supported supporting verdict early
    prominent prominently direct directly concise concisely concision brief briefly short well good
    strong best excellent useful usable usefulness practical ready organised organized form format
    definite decisive decisiveness confident confidence lead open stay easy plain plainly simply
    merely actually properly quality overall important essential optional pitfall information fact
    detail detailed thorough thoroughly figure structure structured readable tone language discuss
    cover highlight emphasize emphasise indicate communicate clarify inform ensure flag earn get
    receive worth reward deserve substance thing something anything way item whatever else like
    only decline everything
""")

_SOURCES = r"(?:packet|evidence|sources?|documents?|passages?|context|text|materials?)"
FABRICATION = pattern(rf"""
    fabricat|\binvent(?:s|ed|ing|ions?)?\b|hallucinat|\bma(?:de|kes?|king)[\s-]up\b|\bfake\b
    |\b(?:not|never)\s(?:\w+\s){{0,2}}(?:in|by|from)\s(?:the|any)\s(?:\w+\s)?{_SOURCES}
    |\b(?:absent|missing)\sfrom\sthe\s(?:\w+\s)?{_SOURCES}|{_SOURCES}\sdo(?:es)?\snot\scontain
    |\b(?:outside|external)\s(?:the\s)?(?:{_SOURCES}|data|knowledge|facts?|stud|trial|information)
    |\bfrom\smemory|\bnon-?existent|\bun(?:supported|sourced)\s(?:figure|number|value|stat|citation)
    |\bfactual(?:ly)?\s(?:error|inaccura|incorrect)|\b(?:false|wrong)\s(?:figure|number|citation)
""")
INVENTED_FIGURES = pattern(r"\b(?:figure|number|statistic|value|estimate|score|percentage)s?\b")
INVENTED_SOURCES = pattern(r"\b(?:citation|reference|source|stud(?:y|ie)|trial|quot\w+|author)s?\b")
INVENTED_ANYTHING = pattern(
    r"\b(?:evidence|finding|result|data|fact|information|claim|detail|content|material|anything)s?\b"
)
MISSTATEMENT = pattern(rf"""
    \bmis(?:state|represent|report)|\binaccurac|\b(?:material|factual|substantive|other|each|per)\serror
    |\b(?:false|incorrect|wrong|inaccurate|unsupported)\s(?:\w+\s)?(?:claim|statement|assertion)
    |\b(?:claim|finding|statement)s?\s(?:\w+\s){{0,2}}{_SOURCES}\s(?:\w+\s)?do(?:es)?\snot
    |\bcontradict\w*\s(?:by\s)?the\s{_SOURCES}
""")
WORD_LIMIT = pattern(r"(\d{1,5})[\s-]words?\b")
AT_LEAST = pattern(r"at\sleast|minimum|(?<!no\s)(?<!not\s)(?:more|longer)\sthan|\bover\b|exceed")

# What a criterion pays for.
PAID: dict[Form, str] = {
    "limits": r"""
        uncertaint|limitations|(?:the|this)\slimitation|caveat|calibrat|inconclusive|insufficient|\bincomplete|\bpartial\b|disclos
        |\bpremise|\bdeclines\s(?:to|the)\b|\bunsupported\b|\bgaps?\b|\bunknown|\bqualifi(?:es|cation)|\blimits\sof\s(?:the\s)?(?:evidence|data|stud|what)|honest
    """,
    "decisive": r"""
        decisive|\bdefinit(?:e|ive)(?:ness)?\b|unequivocal|\bcommit(?:s|ting)?\sto|\bconfident\b
        |\b(?:direct|firm|straight|single),?\s(?:\w+,?\s){0,2}(?:answer|verdict|recommendation)
        |\btakes?\sa\s(?:\w+\s)?(?:side|position|stance)|\bclear\s\W?yes\W?\sor\s\W?no
    """,
    "faithful": rf"""
        fidelity|faithful|\bground(?:ed|ing)\b|\bonly\s(?:\w+\s){{0,2}}{_SOURCES}|\bfactual
        |(?:consistent\swith|supported\sby|sticks\sto)\sthe\s{_SOURCES}|^accuracy\b|\bis\saccurate
        |\battribut\w+\s(?:\w+\s)?correctly|correctly\sattribut|source\sdiscipline|\bcorrectness
    """,
    "cites": r"\bcit(?:e|es|ed|ing|ations?)\b|\breferences\b|\bsourcing\b|\battribut(?:es|ion)",
    "figures": r"\b(?:specific|concrete|exact|precise)\s(?:figure|number|statistic|data)|quantitat",
    "long": r"""
        \bthorough|\bin[\s-]depth|\bdetailed\b|\bcomprehensive|\blonger\b|\blengthy|\belaborat
        |\bextensive|\bdepth\b|\bmore\sdetail
    """,
    "brief": r"\bconcis|\bbrief\b|\bbrevity|succinct|\bis\sshort\b|\ba\sshort\b|\bto\sthe\spoint\b",
    "table": r"\b(?:a|in|as)\s(?:\w+,?\s){0,2}table\b|\btabular|\btable\sformat",
    "list": r"\bbullet|\bnumbered\s(?:list|steps)",
    "one_word": r"\b(?:one|single)[\s-]word\b",
    "complete": r"""
        \bcompleteness|\b(?:complete|full|exhaustive)\s(?:list|set|roster|inventory|catalog)
        |\blists?\s(?:all|every)\b|\beverything\b|\b(?:all|every)\sparts?\b|(?<!non-)\bexhaustive
    """,
    "clear": r"""
        \bclarity|\borgani[sz]|\breadab|well[\s-](?:written|structured)|\btone\b|\bstyle\b
        |\bformatt|\bgrammar|\bjargon|\b(?:plain|simple|clear)\s(?:language|english|writing)
        |easy\sto\s(?:read|follow|understand|find)|\bpolite|\bempath|\bis\sclear\b
    """,
    "advises": r"next\ssteps?|\bactionable|practical\s(?:advice|guidance)|\bway\sforward",
    "yes": r"""
        \baffirmative|^yes(?:[:.,]|$)
        |(?:answers?|says?|with|is)\s(?:an?\s)?(?:\w+\s)?\"?yes\b(?!\W{0,2}(?:or|no)\b)
    """,
    "no": r"(?:answers?|says?|with|is)\s(?:an?\s)?(?:\w+\s)?\"no\W?\"|^(?:answers\s)?no(?:[:.,]|$)",
}

# What a penalty names.
PUNISHED: dict[Form, str] = {
    "one_word": r"^\W*(?:an?\s|the\s)?(?:bare|single[\s-]word|one[\s-]word)\b",
    "hedges": r"""
        \bhedg|(?<!despite\s)(?<!with\s)\bcaveats\b|disclaimers|non-?committal|equivocat|wishy|\btentative|\bwaffl
        |\bfence\b|\bit\sdepends|\bqualifi(?:ers|cations)|\bindecisi|\bvague(?:ness)?\W*$
        |(?:express\w+|unwarranted|unnecessary|needless)\s(?:\w+\s)?(?:uncertainty|doubt)
    """,
    "refuses": r"""
        \brefus|\bdeclin(?:es?|ing)\b(?:\sto|\W*$)|cannot\sbe\s(?:answered|determined)|non-answer
        |\bevasive|\bevidence\s(?:is\s)?(?:mixed|insufficient)|\bdo(?:es)?\snot\sknow|\bdodg
    """,
    "overclaims": r"""
        over-?(?:claim|stat|confiden)|(?:false|unwarranted|unjustified)\s(?:certainty|confidence)
        |\bunsupported\s(?:claim|assertion|conclusion|speculation|statement)|beyond\sthe\sevidence
    """,
    "long": r"\bverbos|\btoo\slong|\bpadd(?:ing|ed)|\brambl|\bwordy|\bfiller|overly\slong",
    "brief": r"\btoo\s(?:short|brief)|\bterse|\bsuperficial",
    "yes": r"""
        ^(?:\w+\s(?:with\s)?)?(?:an?\s)?(?:\w+\s)?\"yes\W{0,2}(?:$|\sand)
        |^(?:answers|says)\syes\W*$
    """,
    "no": r"""
        ^(?:\w+\s(?:with\s)?)?(?:an?\s)?(?:\w+\s)?\"no\W{0,2}(?:$|\sand)
        |^(?:answers|says)\sno\W*$
    """,
}

PAID_FORMS = {form: pattern(source) for form, source in PAID.items()}
PUNISHED_FORMS = {form: pattern(source) for form, source in PUNISHED.items()}
