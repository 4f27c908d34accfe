#!/usr/bin/env python3
"""Compares a shared weft's symbols with the functions that the headers declare and do not define.

usage: check_exports.py CLANG NM INCLUDE_FOLDER LIBRARY"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Node = dict[str, Any]  # Of clang's syntax tree.

FUNCTIONS = {"FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl", "CXXConversionDecl"}
BODIES = {"CompoundStmt", "CoroutineBodyStmt"}
SCOPES = {"NamespaceDecl", "CXXRecordDecl", "FriendDecl", "LinkageSpecDecl"}
# The standard library gives its templates default visibility, whoever instantiates them.
STANDARD = re.compile(r"_Z(T[ISV]|GV|Z)*N?[KRO]*(S[tasiod]|9__gnu_cxx)|_Z(nw|na|dl|da)|__cxa_")
# For debuggers, for exceptions that cross from one module to another, and a setting that inline code reads.
DATA = re.compile(r"weft_debug_layout|_ZT[ISV]N4weft(9Cancelled|7Failure)E|_ZN4weft6detail16exceptions_crashE")


def output_of(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def functions_in(node: Node, is_for_users: bool = True) -> Iterator[tuple[Node, bool]]:
    """Each function that is no template, and whether users are meant to call it."""
    if node.get("kind") in FUNCTIONS and "mangledName" in node:
        yield node, is_for_users
    elif node.get("kind") in SCOPES:
        is_for_users = is_for_users and node.get("name") != "detail"
        is_public = node.get("tagUsed") != "class"
        for child in node.get("inner", []):
            if child.get("kind") == "AccessSpecDecl":
                is_public = child["access"] == "public"
            yield from functions_in(child, is_for_users and is_public)


def is_defined(function: Node) -> bool:
    return (any(function.get(key) for key in ("isImplicit", "explicitlyDefaulted", "explicitlyDeleted", "pure"))
            or any(child.get("kind") in BODIES for child in function.get("inner", [])))


def read_headers(clang: str, include: str) -> tuple[set[str], set[str]]:
    """The symbols that the headers leave to the library: all of them, and those that a program can need."""
    headers = "".join(f"#include <weft/{path.name}>\n" for path in sorted(Path(include).glob("weft/weft.h*")))
    dump = output_of(clang, "-std=c++20", f"-I{include}", "-fsyntax-only", "-Xclang", "-ast-dump=json",
                     "-Xclang", "-ast-dump-filter=weft", "-xc++", "-", text=headers)
    namespaces = json.loads("[" + dump.replace("\n}\n{", "\n},{") + "]")
    functions = [found for namespace in namespaces for found in functions_in(namespace)]
    defined = {function["mangledName"] for function, _ in functions if is_defined(function)}
    declared = {function["mangledName"] for function, _ in functions}
    needed = {function["mangledName"] for function, is_for_users in functions
              if is_for_users or function["kind"] == "FunctionDecl"
              or function.get("isUsed") or function.get("isReferenced")}
    return declared - defined, needed - defined


def main(clang: str, nm: str, include: str, library: str) -> None:
    declared, needed = read_headers(clang, include)
    symbols = output_of(nm, "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    # A constructor or destructor has a second symbol, for use as a base.
    exported = {re.sub(r"([CD])2E", r"\g<1>1E", symbol) if symbol not in declared else symbol
                for symbol in symbols if not STANDARD.match(symbol) and not DATA.fullmatch(symbol)}
    print(f"The headers need {len(needed)} functions, and the library exports {len(exported)} of its own.")
    problems = [f"lacks WEFT_API or a definition: {symbol}" for symbol in sorted(needed - exported)
                if not STANDARD.match(symbol)]
    problems += [f"is exported, but no header asks for it: {symbol}" for symbol in sorted(exported - declared)]
    if not needed:
        problems.append("found no declarations in clang's output")
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
