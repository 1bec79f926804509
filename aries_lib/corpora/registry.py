"""Every corpus of the study. Adding one is one entry in CORPORA."""

from dataclasses import dataclass

from aries_lib.corpora import formats
from aries_lib.labels import CONFLICT, INFERENCE, NEUTRAL, RELATED


@dataclass(frozen=True)
class Corpus:
    """`documents` and `links` are what a complete copy parses to: a download is verified by them.

    `folder` is the name of the folder, at any depth, that holds the files to read. `url` is an archive,
    or with `url_files`, the address that those files are under.
    """

    name: str
    title: str
    domain: str
    credit: str
    licence: str
    format: formats.Format
    url: str
    documents: int
    links: dict[str, int]
    folder: str = ""
    url_files: tuple[str, ...] = ()
    has_positions: bool = True


_NO_LICENCE = "none stated; ask its authors before you redistribute it"
# AIFdb's own copies change over time, so these come from a pinned mirror.
_ARGUEBASE = "https://github.com/recap-utr/arguebase-public/archive/807123a3d5033cd5099ac7cf638b8e1936887b69.zip"

CORPORA = {
    corpus.name: corpus
    for corpus in (
        Corpus(
            name="mtc",
            title="Argumentative Microtexts",
            domain="short written arguments",
            credit="Peldszus and Stede 2015",
            licence="CC BY-NC-SA 4.0",
            format=formats.ARGGRAPH,
            url="https://github.com/peldszus/arg-microtexts/archive/6707c133de713130cabe647f2f218681d65fdc15.zip",
            folder="en",
            documents=112,
            links={INFERENCE: 272, CONFLICT: 108},
        ),
        Corpus(
            name="aaec",
            title="Argument Annotated Essays v2",
            domain="student essays",
            credit="Stab and Gurevych 2017",
            licence="research use; no redistribution",
            format=formats.BRAT,
            url="https://tudatalib.ulb.tu-darmstadt.de/bitstream/handle/tudatalib/2422/ArgumentAnnotatedEssays-2.0.zip",
            documents=402,
            links={INFERENCE: 4841, CONFLICT: 497},
        ),
        Corpus(
            name="cdcp",
            title="Cornell eRulemaking Corpus",
            domain="comments on a proposed rule",
            credit="Park and Cardie 2018",
            licence="ODbL",
            format=formats.CDCP,
            url="https://facultystaff.richmond.edu/~jpark/data/cdcp_acl17.zip",
            documents=731,
            links={INFERENCE: 1423},
        ),
        Corpus(
            name="acsp",
            title="SciArg",
            domain="scientific papers",
            credit="Lauscher, Glavaš and Ponzetto 2018",
            licence=_NO_LICENCE,
            format=formats.BRAT,
            url="http://data.dws.informatik.uni-mannheim.de/sci-arg/compiled_corpus.zip",
            documents=40,
            links={INFERENCE: 5789, CONFLICT: 696},
        ),
        Corpus(
            name="amp",
            title="AMPERSAND",
            domain="online discussions",
            credit="Chakrabarty et al. 2019",
            licence=_NO_LICENCE,
            format=formats.AMPERSAND,
            url="https://raw.githubusercontent.com/tuhinjubcse/AMPERSAND-EMNLP2019/7fca34468e1670ba7bc5e014c3ef2fad1181327e/",
            url_files=formats.AMPERSAND.patterns,
            has_positions=False,
            documents=157,
            links={RELATED: 2111, NEUTRAL: 5929},
        ),
        Corpus(
            name="abstrct",
            title="AbstRCT",
            domain="abstracts of clinical trials",
            credit="Mayer, Cabrio and Villata 2020",
            licence="CC BY-NC-SA 4.0",
            format=formats.BRAT,
            url="https://gitlab.com/tomaye/abstrct/-/archive/master/abstrct-master.zip",
            documents=669,
            links={INFERENCE: 2288, CONFLICT: 344},
        ),
        Corpus(
            name="us2016",
            title="US2016",
            domain="election debates and reactions to them",
            credit="Visser et al. 2020",
            licence=_NO_LICENCE,
            format=formats.AIF,
            url=_ARGUEBASE,
            folder="us-2016/format=aif,lang=en",
            documents=499,
            links={INFERENCE: 3379, CONFLICT: 888},
        ),
        Corpus(
            name="qt30",
            title="QT30",
            domain="broadcast debates",
            credit="Hautli-Janisz et al. 2022",
            licence=_NO_LICENCE,
            format=formats.AIF,
            url=_ARGUEBASE,
            folder="qt30/format=aif,lang=en",
            documents=1484,
            links={INFERENCE: 6485, CONFLICT: 1229},
        ),
        Corpus(
            name="mtc2",
            title="Argumentative Microtexts, part 2",
            domain="short arguments by crowd workers",
            credit="Skeppstedt, Peldszus and Stede 2018",
            licence="CC BY-NC-SA 4.0",
            format=formats.ARGGRAPH,
            url="https://github.com/discourse-lab/arg-microtexts-part2/archive/99b652352212d69b76200f7ad85660b5b597c42a.zip",
            folder="corpus",
            documents=171,
            links={INFERENCE: 490, CONFLICT: 137},
        ),
    )
}
# It is in neither paper, and is kept for one last test of the transferring system.
UNSEEN = "mtc2"
ARIES_CORPORA = tuple(name for name in CORPORA if name != UNSEEN)

# Model-written and model-labelled. They show the method, and are never a finding.
SAMPLES = ("sample-town", "sample-health", "sample-school")

FULL = "full"
SIZES = {"1k": 1000, "6k": 6000, "12k": 12000, "21k": 21000}
SCHULZ, CONLL = "schulz", "conll2003"


@dataclass(frozen=True)
class TaggedCorpus:
    """`words` is what a complete copy parses to: each size's training words, then those of dev and test."""

    name: str
    domain: str
    credit: str
    types: tuple[str, ...]
    words: dict[str, int]
    folder: str = SCHULZ


def _words(*counts: int) -> dict[str, int]:
    return dict(zip([*SIZES, "dev", "test"], counts, strict=True))


_TWO_TYPES = ("Claim", "Premise")
TAGGED = {
    corpus.name: corpus
    for corpus in (
        TaggedCorpus(
            "var",
            "editorials, official documents and discussion boards",
            "Reed et al. 2008",
            _TWO_TYPES,
            _words(1179, 6525, 12137, 21084, 9392, 29907),
        ),
        TaggedCorpus(
            "wiki",
            "Wikipedia discussions",
            "Biran and Rambow 2011",
            _TWO_TYPES,
            _words(1186, 6642, 15370, 21066, 9386, 158614),
        ),
        TaggedCorpus(
            "news",
            "comments on news",
            "Habernal et al. 2017",
            ("Premise",),
            _words(1058, 5957, 11997, 21031, 9051, 179377),
        ),
        TaggedCorpus(
            "essays",
            "student essays",
            "Stab and Gurevych 2017",
            ("Claim", "MajorClaim", "Premise"),
            _words(1143, 6025, 12267, 21013, 9019, 117239),
        ),
        TaggedCorpus(
            "web",
            "web discourse",
            "Habernal and Gurevych 2017",
            ("Backing", "Claim", "Premise", "Rebuttal", "Refutation"),
            _words(1456, 6171, 12075, 21542, 9660, 53615),
        ),
        TaggedCorpus(
            "hotel",
            "hotel reviews",
            "Liu et al. 2017",
            ("Background", "Claim", "Implicit_Premise", "Major_Claim", "Premise", "Recommendation"),
            _words(1174, 6175, 12357, 21042, 9754, 5265),
        ),
        TaggedCorpus(
            CONLL,
            "named entities in news wire",
            "Tjong Kim Sang and De Meulder 2003",
            ("LOC", "MISC", "ORG", "PER"),
            {FULL: 203621, "dev": 51362, "test": 46435},
            folder=CONLL,
        ),
    )
}
ARGUMENT_CORPORA = tuple(name for name, corpus in TAGGED.items() if corpus.folder == SCHULZ)
