"""Define-XML 1.0, 2.0 and 2.1."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from clinic.datasets.safexml import MAX_XML_BYTES, read_xml
from clinic.datasets.spec.model import (
    Codelist,
    Comparator,
    Condition,
    DatasetSpec,
    Spec,
    ValueSpec,
    VariableSpec,
    is_yes,
    name_list,
    sas_format,
    whole_number,
)
from clinic.datasets.values import VarType
from clinic.errors import ClinicError
from clinic.files import read_bytes

#: A definition counts each time that it is referred to: its characters, and 100 for each element.
MAX_EXPANDED_CHARACTERS = 100_000_000

_PREFIXES = {
    "http://www.cdisc.org/ns/odm/v1.2": "",
    "http://www.cdisc.org/ns/odm/v1.3": "",
    "http://www.cdisc.org/ns/def/v1.0": "{def}",
    "http://www.cdisc.org/ns/def/v2.0": "{def}",
    "http://www.cdisc.org/ns/def/v2.1": "{def}",
    "http://www.w3.org/XML/1998/namespace": "{xml}",
}


def read_define(path: Path) -> Spec:
    found: list[Element] = []
    read_xml(
        read_bytes(path, MAX_XML_BYTES), str(path), _PREFIXES, {"MetaDataVersion": found.append}
    )
    version = found[0].get("{def}DefineVersion", "").strip()[:3] if len(found) == 1 else ""
    if version not in ("1.0", "2.0", "2.1"):
        raise ClinicError(
            f"{path}: not Define-XML 1.0, 2.0 or 2.1, which has one MetaDataVersion with a "
            "def:DefineVersion, in CDISC's namespaces. Check that it is the right file."
        )
    root = found[0]
    define = _Define(path, root, version)
    datasets: dict[str, DatasetSpec] = {}
    for group in root.findall("ItemGroupDef"):
        dataset = define.dataset(group)
        if datasets.setdefault(dataset.name, dataset) is not dataset:
            raise ClinicError(f"{path}: two ItemGroupDefs are named {dataset.name}. Remove one.")
    if not datasets:
        raise ClinicError(f"{path}: describes no dataset. Check that it is the right file.")
    return Spec(path, f"Define-XML {version}", datasets, _standards(root))


class _Unusable(Exception):
    """A part of the file that cannot be used. The rest is read, and the part is reported."""


class _Define:
    def __init__(self, path: Path, root: Element, version: str) -> None:
        self.path = path
        self.version = version
        self.elements = {(child.tag, child.get("OID")): child for child in root}
        self.codelists = {c.get("OID"): _codelist(c) for c in root.findall("CodeList")}
        #: The datasets that hold each ItemDef.
        self.owners: defaultdict[str | None, dict[str, None]] = defaultdict(dict)
        for group in root.findall("ItemGroupDef"):
            for ref in group.findall("ItemRef"):
                self.owners[ref.get("ItemOID")][_name(group)] = None
        self.problems: list[str] = []
        self.n_characters = 0

    def dataset(self, group: Element) -> DatasetSpec:
        name, self.problems = _name(group), []
        if not name:
            raise ClinicError(f"{self.path}: an ItemGroupDef has no Name. Add it.")
        variables: dict[str, VariableSpec] = {}
        keys: list[tuple[int, str]] = []
        lists: dict[str, Element] = {}
        for ref, item in self._items(group):
            variable = self._variable(ref, item, _name(item))
            if variables.setdefault(variable.name, variable) is not variable:
                self.problems.append(f"{variable.name} is listed twice.")
            elif (place := whole_number(ref.get("KeySequence", ""))) is not None:
                keys.append((place, variable.name))
            if (value_list := item.find("{def}ValueListRef")) is not None:
                lists[variable.name] = value_list
        self._add_value_level(name, variables, lists)
        class_ = group.find("{def}Class")
        subclass = group.find("{def}Class/{def}SubClass")
        return DatasetSpec(
            name,
            tuple(variables.values()),
            _label(group),
            group.get("{def}Class", "").strip().upper() if class_ is None else _name(class_),
            "" if subclass is None else _name(subclass),
            group.get("{def}Structure", "").strip(),
            tuple(key for _, key in sorted(keys)) or name_list(group.get("{def}DomainKeys", "")),
            self._comment(group),
            is_yes(group.get("{def}HasNoData", "")),
            tuple(dict.fromkeys(self.problems)),
        )

    def _find(self, tag: str, oid: str | None) -> Element | None:
        element = self.elements.get((tag, oid)) if oid else None
        for part in () if element is None else element.iter():
            self.n_characters += 100 + len(part.text or "") + sum(map(len, part.attrib.values()))
        if self.n_characters > MAX_EXPANDED_CHARACTERS:
            raise ClinicError(
                f"{self.path}: its references expand past the limit of {MAX_EXPANDED_CHARACTERS:,} "
                "characters. Check that it is the right file, or split it."
            )
        return element

    def _follow(self, tag: str, oid: str | None) -> Element:
        element = self._find(tag, oid)
        if element is None:
            raise _Unusable(f"there is no {tag.removeprefix('{def}')} with the OID {oid!r}")
        return element

    def _items(self, parent: Element) -> Iterable[tuple[Element, Element]]:
        """Each ItemRef with its ItemDef, in the declared order."""
        refs = parent.findall("ItemRef")
        numbers = {ref: whole_number(ref.get("OrderNumber", "")) for ref in refs}
        if None not in numbers.values():
            refs.sort(key=lambda ref: numbers[ref] or 0)
        for ref in refs:
            try:
                yield ref, self._follow("ItemDef", ref.get("ItemOID"))
            except _Unusable as error:
                self.problems.append(f"An ItemRef leads nowhere: {error}.")

    def _variable(self, ref: Element, item: Element, name: str) -> VariableSpec:
        codelist = None
        if (listed := item.find("CodeListRef")) is not None:
            oid = listed.get("CodeListOID")
            if (codelist := self.codelists.get(oid)) is None:
                self.problems.append(f"The codelist {oid!r} of {name} is not defined.")
        length = whole_number(item.get("Length", ""))
        if length is None and item.get("Length", "").strip():
            self.problems.append(f"The length of {name}, {item.get('Length')!r}, is not a number.")
        origin = item.find("{def}Origin")
        kind = item.get("Origin", "") if origin is None else origin.get("Type", "")
        return VariableSpec(
            name,
            item.get("DataType", "").strip().lower(),
            _label(item),
            length,
            sas_format(item.get("{def}DisplayFormat", "")),
            is_yes(ref.get("Mandatory", "")),
            is_yes(ref.get("{def}HasNoData", "")),
            codelist,
            kind.strip(),
            _label(origin) if origin is not None and kind == "Predecessor" else "",
            self._method(ref, item),
            self._comment(item),
        )

    def _method(self, ref: Element, item: Element) -> str:
        old = self._find("{def}ComputationMethod", item.get("{def}ComputationMethodOID"))
        if old is not None:
            return (old.text or "").strip()
        return _label(self._find("MethodDef", ref.get("MethodOID")))

    def _comment(self, element: Element) -> str:
        shared = self._find("{def}CommentDef", element.get("{def}CommentOID"))
        return _label(shared) or element.get("Comment", "").strip()

    def _add_value_level(
        self, dataset: str, variables: dict[str, VariableSpec], lists: dict[str, Element]
    ) -> None:
        found: defaultdict[str, list[ValueSpec]] = defaultdict(list)
        for owner, list_ref in lists.items():
            try:
                value_list = self._follow("{def}ValueListDef", list_ref.get("ValueListOID"))
                for ref, item in self._items(value_list):
                    if self.version == "1.0":
                        value = self._implied(self._variable(ref, item, owner), item, variables)
                    else:
                        where = self._where(ref, dataset)
                        value = ValueSpec(where, self._variable(ref, item, owner))
                    found[value.item.name].append(value)
            except _Unusable as error:
                self.problems.append(f"The value-level metadata of {owner} is unusable: {error}.")
        for name, values in found.items():
            variables[name] = replace(variables[name], value_level=tuple(values))

    def _implied(
        self, value: VariableSpec, item: Element, variables: dict[str, VariableSpec]
    ) -> ValueSpec:
        """Version 1.0 has no where clauses: an item is named for the code that selects it.

        The list hangs on the variable that holds the code, or on the one that holds the result.
        """
        owner = value.name
        results = {"PARAMCD": "AVALC" if value.type is VarType.CHAR else "AVAL", "QNAM": "QVAL"}
        results |= {f"{owner[:2]}TESTCD": f"{owner[:2]}ORRES", "TSPARMCD": "TSVAL"}
        selector, result = (owner, results[owner]) if owner in results else ("PARAMCD", owner)
        if selector not in variables or result not in variables:
            raise _Unusable("Define-XML 1.0 does not say which rows it describes")
        where = Condition(selector, Comparator.EQ, (item.get("Name", "").strip(),))
        return ValueSpec(((where,),), replace(value, name=result))

    def _where(self, ref: Element, dataset: str) -> tuple[tuple[Condition, ...], ...]:
        clauses = [
            self._follow("{def}WhereClauseDef", clause.get("WhereClauseOID")).findall("RangeCheck")
            for clause in ref.findall("{def}WhereClauseRef")
        ]
        if not clauses or not all(clauses):
            raise _Unusable(f"{ref.get('ItemOID')!r} has no where clause")
        return tuple(tuple(self._condition(check, dataset) for check in c) for c in clauses)

    def _condition(self, check: Element, dataset: str) -> Condition:
        oid, word = check.get("{def}ItemOID"), check.get("Comparator", "").strip().upper()
        variable = _name(self._follow("ItemDef", oid))
        values = tuple((value.text or "").strip() for value in check.findall("CheckValue"))
        if word not in Comparator.__members__ or not values:
            raise _Unusable(f"a RangeCheck on {variable} lacks a known Comparator or a CheckValue")
        owners = self.owners[oid]
        other = "" if dataset in owners else next(iter(owners), "")
        return Condition(variable, Comparator(word), values, other)


def _standards(root: Element) -> tuple[tuple[str, str], ...]:
    if name := root.get("{def}StandardName"):
        return ((name, root.get("{def}StandardVersion", "")),)
    standards = root.findall("{def}Standards/{def}Standard")
    return tuple((standard.get("Name", ""), standard.get("Version", "")) for standard in standards)


def _codelist(element: Element) -> Codelist:
    """Terms lose their trailing blanks, even the no-break spaces that pad CDISC's own pilot."""
    terms = {
        term.get("CodedValue", "").rstrip(): _translated(term.find("Decode"))
        for term in element
        if term.tag in ("CodeListItem", "EnumeratedItem")
    }
    name, dictionary = element.get("Name") or element.get("OID", ""), ""
    if (outside := element.find("ExternalCodeList")) is not None:
        dictionary = f"{outside.get('Dictionary') or name} {outside.get('Version', '')}".strip()
    return Codelist(name, terms, dictionary)


def _name(element: Element) -> str:
    return element.get("Name", "").strip().upper()


def _label(element: Element | None) -> str:
    if element is None:
        return ""
    return element.get("{def}Label", "").strip() or _translated(element.find("Description"))


def _translated(element: Element | None) -> str:
    """The English text, or the first where there is none."""
    texts = [] if element is None else element.findall("TranslatedText")
    english = [text for text in texts if text.get("{xml}lang", "en").lower().startswith("en")]
    return ((english or texts)[0].text or "").strip() if texts else ""
