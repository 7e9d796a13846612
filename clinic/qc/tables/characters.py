"""The characters, character sets and code pages that RTF names."""

#: By control word.
CHARACTERS = {
    **dict.fromkeys(("tab", "pmartabql", "pmartabqc", "pmartabqr"), "\t"),
    **dict.fromkeys(("pindtabql", "pindtabqc", "pindtabqr", "nestcell"), "\t"),
    **dict.fromkeys(("~", "emspace", "enspace", "qmspace"), " "),
    "line": "\n",
    "_": "-",
    "emdash": "—",
    "endash": "–",
    "bullet": "•",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
    "chpgn": "#",
}
#: By a font's `\fcharset`.
CODE_PAGES = {
    77: "mac_roman",
    128: "cp932",
    129: "cp949",
    130: "johab",
    134: "cp936",
    136: "cp950",
    161: "cp1253",
    162: "cp1254",
    163: "cp1258",
    177: "cp1255",
    178: "cp1256",
    186: "cp1257",
    204: "cp1251",
    222: "cp874",
    238: "cp1250",
    254: "cp437",
    2: "symbol",
}
CHARACTER_SETS = {"mac": "mac_roman", "pc": "cp437", "pca": "cp850"}
#: The characters of the Symbol font that tables use, by their byte.
SYMBOL_FONT = dict(
    zip(
        b"abcdglmpstDS-\xa3\xb3\xb4\xb7\xb9\xbb\xa5\xad\xae\xaf",
        "αβχδγλμπστΔΣ−≤≥×•≠≈∞↑→↓",
        strict=True,
    )
)
