"""The language table: all that gitvec knows about a language beyond the shared node kinds."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, eq=False)
class Language:
    """One grammar. Lists of suffixes and of node kinds are separated by spaces."""

    name: str
    grammar: str
    """The grammar's `module:function`."""
    suffixes: str
    functions: str
    """Node kinds mined as units of their own. Other lambdas stay inside their function."""
    scopes: str = ""
    """Classes and modules: their fields and headers form a unit without their functions."""
    kinds: dict[str, str] = field(default_factory=dict)
    """Node kinds that mean something else here than in `kinds.SHARED`."""
    docstrings: bool = False
    """Whether a string that stands as a statement is a comment."""
    test_scopes: str = ""
    """Names of scopes that hold test code inside ordinary files."""
    preprocessed: bool = False
    """Whether it has C's macros, and so is prepared as `preprocessor` describes."""
    preamble: bytes = b""
    """What must precede a fragment for it to be read as code."""
    plainly_lexed: bool = False
    """Whether the lexer knows every form of its comments and strings, and indentation means nothing in it."""
    unlexed: bytes | None = None
    """A pattern for the strings and comments that may span lines unknown to the lexer. None means too many to list."""
    free_form: bool = False
    """Whether the spaces and line breaks between its tokens never mean anything."""
    blocks: Literal["braces", "indentation"] | None = "braces"
    """What shows where its blocks end, if that can be told without parsing."""


_JS_FUNCTIONS = (
    "function_declaration generator_function_declaration method_definition "
    "function_expression generator_function arrow_function"
)
_TS_SCOPES = "class_declaration abstract_class_declaration class interface_declaration internal_module"
_JS_KINDS = {"import": "name"}
# These are a template inside a template, the text of JSX, and a regular expression with a backtick.
_JS_UNLEXED = rb"\$\{(?![^`{}]*+\})|</[\w>]|=> */(?![/*]).{0,200}`|return */.{0,200}`"
# These are a here-document in lower case, a shell command, and a quote inside an interpolation.
_PHP_UNLEXED = rb"""<<<(?!['"]?[A-Z])|[=(] *`[^`\n]{0,500}\n|\{\$[^}"\n]{0,200}"[^"\n]{0,200}'"""
_RAW_STRING = rb'R"\w*\('

LANGUAGES = (
    Language(
        "Java",
        "tree_sitter_java:language",
        ".java",
        "method_declaration constructor_declaration compact_constructor_declaration static_initializer",
        "class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration",
        {
            "string_literal": "string",
            "scoped_identifier": "name",
            "scoped_type_identifier": "type_name",
            "switch_expression": "switch",
        },
        plainly_lexed=True,
        free_form=True,
    ),
    Language(
        "Python",
        "tree_sitter_python:language",
        ".py .pyi .pyw",
        "function_definition decorated_definition",
        "class_definition",
        {"attribute": "member", "module": "block", "type": "transparent", "dotted_name": "name"},
        docstrings=True,
        unlexed=rb"(?:\"\"\"|''') *[.%+]",  # A string that is used at once is no docstring.
        blocks="indentation",
    ),
    Language(
        "JavaScript",
        "tree_sitter_javascript:language",
        ".js .jsx .mjs .cjs",
        _JS_FUNCTIONS,
        "class_declaration class",
        _JS_KINDS,
        unlexed=_JS_UNLEXED,
    ),
    Language(
        "TypeScript",
        "tree_sitter_typescript:language_typescript",
        ".ts .mts .cts",
        _JS_FUNCTIONS,
        _TS_SCOPES,
        _JS_KINDS,
        unlexed=_JS_UNLEXED,
    ),
    Language(
        "TypeScript",
        "tree_sitter_typescript:language_tsx",
        ".tsx",
        _JS_FUNCTIONS,
        _TS_SCOPES,
        _JS_KINDS,
        unlexed=_JS_UNLEXED,
    ),
    Language(
        "Go",
        "tree_sitter_go:language",
        ".go",
        "function_declaration method_declaration",
        "type_spec",
        plainly_lexed=True,
    ),
    Language(
        "C", "tree_sitter_c:language", ".c", "function_definition", preprocessed=True, unlexed=_RAW_STRING, blocks=None
    ),
    Language(
        "C++",
        "tree_sitter_cpp:language",
        # A header may be either language, and this grammar reads both.
        ".cc .cpp .cxx .c++ .h .hh .hpp .hxx .h++ .inl .ipp .tcc",
        "function_definition",
        kinds={"parameter_pack_expansion": "spread"},
        preprocessed=True,
        unlexed=_RAW_STRING,
        blocks=None,
    ),
    Language(
        "C#",
        "tree_sitter_c_sharp:language",
        ".cs",
        "method_declaration constructor_declaration destructor_declaration operator_declaration "
        "conversion_operator_declaration local_function_statement property_declaration indexer_declaration",
        "class_declaration struct_declaration interface_declaration record_declaration enum_declaration",
        {"variable_declaration": "transparent"},
    ),
    Language(
        "PHP",
        "tree_sitter_php:language_php",
        ".php .phtml .php3 .php4 .php5 .ctp",
        "function_definition method_declaration",
        "class_declaration interface_declaration trait_declaration enum_declaration",
        {"qualified_name": "name", "property_declaration": "declaration"},
        preamble=b"<?php ",
        unlexed=_PHP_UNLEXED,
    ),
    Language(
        "Ruby",
        "tree_sitter_ruby:language",
        ".rb .rake .ru",
        "method singleton_method",
        "class module singleton_class",
        {"block": "lambda", "body_statement": "block"},
        blocks=None,
    ),
    Language(
        "Rust",
        "tree_sitter_rust:language",
        ".rs",
        "function_item macro_definition",
        "impl_item trait_item mod_item struct_item enum_item",
        {"string_literal": "string"},
        test_scopes="test tests",
        unlexed=rb'r(?:#+"|"[^"]*\\")|/\*',  # These are raw strings, and comments that may nest.
    ),
    Language(
        "Kotlin",
        "tree_sitter_kotlin:language",
        ".kt .kts",
        "function_declaration secondary_constructor anonymous_initializer",
        "class_declaration object_declaration companion_object",
        {
            "property_declaration": "declaration",
            "variable_declaration": "transparent",
            "qualified_identifier": "name",
        },
    ),
)
