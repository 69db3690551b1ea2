"""Which packages to move for a failure, in the order of the least change."""

import datetime
from collections.abc import Callable, Collection

import msgspec

from fixes.planning.suspects import is_worth_a_guess
from fixes.searching.stock import Stock
from probes.catalog.libraries import is_framework, owner_of
from probes.environment.ml_packages import is_ml_package
from probes.model.failures import Failure
from probes.requirements import is_named_in, requirement_name

MOST_GUESSES = 10
DateOf = Callable[[str], datetime.date | None]


class Move(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    towards: str | None = None  # the package whose date it starts from
    is_guess: bool = False  # nothing but its age speaks against it
    is_last_resort: bool = False  # a framework, or the package that the user chose


def moves(failure: Failure, stock: Stock, chosen: Collection[str], date_of: DateOf) -> list[Move]:
    """First what nobody chose, then what the user chose, and a framework last."""
    blamed = _of_parties(failure, stock, date_of)
    guesses = [move for move in _guesses(failure, stock, date_of) if all(move.name != one.name for one in blamed)]
    every = [*blamed, *guesses[:MOST_GUESSES]]
    if not failure.lack and failure.owners and is_worth_a_guess(failure):
        every.append(Move(name=failure.owners[-1].name))
    # Without a date, nothing tells which of a framework's huge releases to fetch.
    every = [move for move in every if _is_movable(move.name, stock) and (move.towards or not is_framework(move.name))]
    ranked = []
    for move in every:
        is_chosen = move.name in chosen and not _has_outgrown_another(move, failure, stock, date_of)
        ranked.append(msgspec.structs.replace(move, is_last_resort=is_chosen or is_framework(move.name)))
    return sorted(ranked, key=lambda move: (is_framework(move.name), move.is_last_resort))


def _has_outgrown_another(move: Move, failure: Failure, stock: Stock, date_of: DateOf) -> bool:
    """The package that the program called is not the chosen one if the program asks it for a name, or if an older
    package stands on it: people choose old releases, and are given new ones.
    """
    if failure.lack and not failure.asker:
        return True
    if not move.towards or move.name not in stock.mentions.get(move.towards, ()):
        return False
    ours, theirs = date_of(move.name), date_of(move.towards)
    return ours is not None and theirs is not None and theirs < ours


def _is_movable(name: str, stock: Stock) -> bool:
    """An editable install, a copy from an address and a tagged build have no other releases on the index."""
    package = stock.packages.get(name)
    if not (package and stock.version_of(name)) or package.origin:
        return False
    return not ("+" in package.version and is_framework(name))


def _of_parties(failure: Failure, stock: Stock, date_of: DateOf) -> list[Move]:
    asker, provider = (party.name if party else None for party in (failure.asker, failure.provider))
    if not failure.lack:
        return []
    if not (asker and provider):
        return [Move(name=name) for name in (provider, asker) if name and failure.lack != "library"]
    pair = [Move(name=provider, towards=asker), Move(name=asker, towards=provider)]
    if provider in stock.mentions.get(asker, ()):
        return pair
    dates = date_of(asker), date_of(provider)
    is_asker_newer = dates[0] is not None and dates[1] is not None and dates[0] > dates[1]
    return pair[::-1] if is_asker_newer or asker in stock.mentions.get(provider, ()) else pair


def _guesses(failure: Failure, stock: Stock, date_of: DateOf) -> list[Move]:
    """The packages in the traceback, and what they require, taken back to the time of the oldest among them."""
    owners = [party.name for party in failure.owners]
    is_settled = failure.lack is not None and (failure.provider is not None or failure.lack in ("module", "library"))
    if not owners or is_settled or not is_worth_a_guess(failure):
        return []
    # A package that plugs into the outermost one, as an estimator does, may leave no frame of its own.
    plugins = [name for name in stock.outermost() if owners[-1] in stock.mentions[name]][:MOST_GUESSES]
    oldest = min([*reversed(owners), *plugins], key=lambda name: date_of(name) or datetime.date.max)
    required = [
        requirement_name(line) for name in owners if name in stock.packages for line in stock.packages[name].requires
    ]
    named = [name for name in stock.packages if len(name) > 3 and is_named_in(failure.error, name)]
    names = [*named, *owners, *sorted(required, key=lambda name: not is_ml_package(name))]
    names = [name for name in dict.fromkeys(names) if name != oldest and not name.startswith("nvidia-")]
    # A framework is moved only where the failure passes through it, or names it.
    names = [name for name in names if name in (*named, *owners) or not is_framework(name)]
    return [Move(name=name, towards=oldest, is_guess=True) for name in names]


def parts_of(name: str, stock: Stock) -> set[str]:
    """A library's distributions move together, as jax and jaxlib must."""
    entry = owner_of(name)
    if not entry:
        return {name}
    return {other for other in stock.packages if other in entry.distributions or entry.is_cuda_plugin(other)}
