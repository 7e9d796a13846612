"""One small spec, as Define-XML and as a workbook, for tests and fuzzing."""

import io
import zipfile
from xml.sax.saxutils import escape, quoteattr

VARIABLES = [
    # Dataset, name, label, type, length, format, mandatory, codelist
    ("ADSL", "USUBJID", "Unique Subject Identifier", "text", 6, "", "Yes", ""),
    ("ADSL", "SEX", "Sex", "text", 1, "", "No", "SEX"),
    ("ADSL", "TRTSDT", "Date of First Exposure", "integer", 8, "DATE9.", "No", ""),
    ("ADVS", "USUBJID", "Unique Subject Identifier", "text", 6, "", "Yes", ""),
    ("ADVS", "PARAMCD", "Parameter Code", "text", 8, "", "Yes", ""),
    ("ADVS", "AVAL", "Größe & Wert", "float", 8, "8.1", "No", ""),
]
DATASETS = [
    ("ADSL", "Subjects", "SUBJECT LEVEL ANALYSIS DATASET", "USUBJID"),
    ("ADVS", "Vital Signs", "BASIC DATA STRUCTURE", "USUBJID, PARAMCD"),
]
TERMS = [("SEX", "F", "Female"), ("SEX", "M", "Male"), ("SCORE", 0, "None"), ("SCORE", 1.1, "Some")]

_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006/relationships"


def define_text(version="2.1"):
    old = version == "1.0"

    def element(tag, content="", label=None, **attributes):
        if label and old:
            attributes["def_Label"] = label
        elif label:
            content = translated("Description", label) + content
        given = (
            f" {k.replace('_', ':')}={quoteattr(str(v))}" for k, v in attributes.items() if v != ""
        )
        return f"<{tag}{''.join(given)}>{content}</{tag}>\n"

    def translated(tag, text):
        return element(tag, f'<TranslatedText xml:lang="en">{escape(text)}</TranslatedText>')

    body = ""
    if version == "2.1":
        body += element("def:Standards", element("def:Standard", Name="ADaMIG", Version="1.1"))
    where = "" if old else element("def:WhereClauseRef", WhereClauseOID="WC")
    value = element("ItemRef", where, ItemOID="VALUE", OrderNumber=1, Mandatory="Yes")
    body += element("def:ValueListDef", value, OID="VL")
    check = element("CheckValue", "PAIN")
    check = element("RangeCheck", check, Comparator="EQ", def_ItemOID="ADVS.PARAMCD")
    body += "" if old else element("def:WhereClauseDef", check, OID="WC")
    for dataset, label, class_, keys in DATASETS:
        places = {} if old else {key: n for n, key in enumerate(keys.split(", "), 1)}
        refs = "".join(
            element("ItemRef", ItemOID=f"{dataset}.{v[1]}", OrderNumber=order, Mandatory=v[6],
                    KeySequence=places.get(v[1], ""))
            for order, v in enumerate((v for v in VARIABLES if v[0] == dataset), 1)
        )  # fmt: skip
        if version == "2.1":
            refs, class_ = refs + element("def:Class", Name=class_), ""
        about = {"def_Class": class_, "def_DomainKeys": keys if old else ""}
        body += element("ItemGroupDef", refs, label, OID=dataset, Name=dataset, **about)
    for dataset, name, label, type_, length, format_, _, codelist in VARIABLES:
        refs = element("CodeListRef", CodeListOID=codelist) if codelist else ""
        refs += element("def:ValueListRef", ValueListOID="VL") if name == "AVAL" else ""
        about = {"DataType": type_, "Length": length, "def_DisplayFormat": format_}
        body += element("ItemDef", refs, label, OID=f"{dataset}.{name}", Name=name, **about)
    scores = element("CodeListRef", CodeListOID="SCORE")
    body += element("ItemDef", scores, OID="VALUE", Name="PAIN", DataType="float")
    for name in ("SEX", "SCORE"):
        terms = (
            element("CodeListItem", translated("Decode", decode), CodedValue=term)
            for codelist, term, decode in TERMS
            if codelist == name
        )
        body += element("CodeList", "".join(terms), OID=name, Name=name)
    standard = {"1.0": ("CDISC ADaM", "2.1"), "2.0": ("ADaM-IG", "1.1"), "2.1": ("", "")}[version]
    about = {"def_StandardName": standard[0], "def_StandardVersion": standard[1]}
    study = element("MetaDataVersion", body, def_DefineVersion=f"{version}.0", **about)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + element(
        "ODM",
        element("Study", study),
        xmlns=f"http://www.cdisc.org/ns/odm/v{'1.2' if old else '1.3'}",
        xmlns_def=f"http://www.cdisc.org/ns/def/v{version}",
    )


def spec_sheets():
    """The rows of each sheet, in Pinnacle 21's present layout."""
    about = ["Label", "Data Type", "Length", "Format", "Mandatory", "Codelist"]
    return {
        "Define": [["Attribute", "Value"], ["StandardName", "ADaM-IG"], ["StandardVersion", 1.1]],
        "Datasets": [["Dataset", "Label", "Class", "Key Variables"], *map(list, DATASETS)],
        "Variables": [
            ["Order", "Dataset", "Variable", *about],
            *([order, *variable] for order, variable in enumerate(VARIABLES, 1)),
        ],
        "ValueLevel": [
            ["Dataset", "Variable", "Where Clause", *about],
            ["ADVS", "AVAL", "PARAMCD EQ PAIN", "", "float", "", "", "Yes", "SCORE"],
        ],
        "Codelists": [["ID", "Term", "Decoded Value"], *map(list, TERMS)],
    }


def workbook_parts(sheets, inline=False):
    """The XML of each part. A cell that is `bytes` is written as it is."""
    strings, parts, links, names = {}, {}, "", ""

    def cell(place, value):
        if isinstance(value, bytes):
            return value.decode()
        if not isinstance(value, str):
            return f'<c r="{place}"><v>{value:.17g}</v></c>'
        text = f'<t xml:space="preserve">{escape(value)}</t>'
        if inline:
            return f'<c t="inlineStr"><is>{text}</is></c>'
        return f'<c r="{place}" t="s"><v>{strings.setdefault(text, len(strings))}</v></c>'

    for index, (name, rows) in enumerate(sheets.items(), 1):
        body = "".join(
            f'<row r="{n}">{"".join(cell(f"{chr(65 + i)}{n}", v) for i, v in enumerate(row))}</row>'
            for n, row in enumerate(rows, 1)
        )
        sheet = f'<worksheet xmlns="{_MAIN}"><sheetData>{body}</sheetData></worksheet>'
        parts[f"xl/worksheets/sheet{index}.xml"] = sheet
        links += _link(f"r{index}", "worksheet", f"worksheets/sheet{index}.xml")
        names += f'<sheet name="{name}" sheetId="{index}" r:id="r{index}"/>'
    links += _link("s", "sharedStrings", "/xl/sharedStrings.xml")
    book = _link("b", "officeDocument", "xl/workbook.xml")
    items = "".join(f"<si>{text}</si>" for text in strings)
    return parts | {
        "xl/sharedStrings.xml": f'<sst xmlns="{_MAIN}">{items}</sst>',
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}">'
        f"<sheets>{names}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{_PACKAGE}">{links}</Relationships>',
        "_rels/.rels": f'<Relationships xmlns="{_PACKAGE}">{book}</Relationships>',
    }


def zipped(parts, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, method, compresslevel=1)
    return stream.getvalue()


def _link(id_, kind, target):
    return f'<Relationship Id="{id_}" Type="{_LINKS}/{kind}" Target="{target}"/>'
