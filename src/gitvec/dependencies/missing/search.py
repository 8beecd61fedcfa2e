"""Look for all the sites of many fixes in a file at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from gitvec.dependencies.missing.fixes import Fix
from gitvec.dependencies.missing.sightings import Found, Searched, Sighting
from gitvec.dependencies.missing.support import is_located
from gitvec.functions.copies.code import Code, family
from gitvec.functions.copies.keys import Lookup
from gitvec.functions.copies.spans import Span, span_at


@dataclass(frozen=True)
class _Piece:
    fix: int
    file: int
    site: int


class Search:
    def __init__(self, fixes: Sequence[Fix]) -> None:
        self.fixes = fixes
        self.families = {name for fix in fixes for name in fix.families}
        self._pieces: list[_Piece] = []
        stretches = []
        for fix_number, fix in enumerate(fixes):
            for file_number, file in enumerate(fix.files):
                for site_number, site in enumerate(file.sites):
                    for side in (site.old, site.new):
                        stretches += [side.code.tokens[side.near], side.code.tokens[side.window]]
                        self._pieces += [_Piece(fix_number, file_number, site_number)] * 2
        self.lookup = Lookup(stretches)

    def wants(self, path: str) -> bool:
        return family(path) in self.families

    def found_in(
        self, path: str, code: Code, pieces: Iterable[int], spans: Callable[[], Sequence[Span]]
    ) -> list[Found]:
        """Align the sites whose `pieces` the lookup has found in a file. `spans` is called only if one is there."""
        wanted = defaultdict[tuple[int, int], set[int]](set)
        for piece in map(self._pieces.__getitem__, pieces):
            wanted[piece.fix, piece.file].add(piece.site)
        searched, kind = Searched(code), family(path)
        located: list[tuple[int, int, Sighting]] = []
        for (fix, number), sites in sorted(wanted.items()):
            file = self.fixes[fix].files[number]
            if family(file.path) == kind:
                sightings = [*filter(is_located, searched.sightings(file, sorted(sites)))]
                if sightings:
                    others = [site for site in range(len(file.sites)) if site not in sites]
                    sightings += filter(is_located, searched.sightings(file, others))
                located += [(fix, number, sighting) for sighting in sightings]
        functions = spans() if located else []
        return [
            Found(fix, file, path, code, (span := span_at(functions, sighting.start_line)) and span.name, sighting)
            for fix, file, sighting in located
        ]
