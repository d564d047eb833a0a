"""Reads an inventory: our own 36 statements, or one that a clinic has licensed."""

from dataclasses import dataclass
from pathlib import Path

from sessionlens_alliance.spec import Item
from sessionlens_common.codes import SCALES, Scale, Speaker
from sessionlens_common.errors import UserError
from sessionlens_trainer.columns import Row, read_columns

OWN = Path(__file__).with_name("inventory.csv")
COLUMNS = {
    "item": ("number", "no"),
    "client": ("statement", "text"),
    "therapist": (),
    "scale": (),
    "sign": (),
}
# The Working Alliance Inventory's key. A minus marks a statement that counts against its scale.
WAI_KEY: dict[Scale, tuple[int, ...]] = {
    "task": (2, 4, 13, 16, 18, 24, 35, -7, -11, -15, -31, -33),
    "bond": (5, 8, 17, 19, 21, 23, 26, 28, 36, -1, -20, -29),
    "goal": (6, 14, 22, 25, 30, 32, -3, -9, -10, -12, -27, -34),
}
SIGNS = {"+": 1, "+1": 1, "1": 1, "-": -1, "-1": -1}


@dataclass(frozen=True)
class Inventory:
    statements: dict[Speaker, list[str]]
    key: list[Item]


def read_inventory(path: Path) -> Inventory:
    numbered = read_columns(path, COLUMNS, ("item", "client"))
    for number, row in numbered.items():
        if not row["item"].rstrip(".").isdecimal() or not row["client"]:
            raise UserError(f"{path.name}, row {number}: needs an item number and a statement")
    by_item = {int(row["item"].rstrip(".")): row for row in numbered.values()}
    if sorted(by_item) != list(range(1, len(numbered) + 1)):
        raise UserError(f"{path.name}: number the items from 1, each once")
    rows = [by_item[item] for item in sorted(by_item)]
    keyed = any("scale" in row or "sign" in row for row in rows)
    return Inventory(
        statements={
            "client": [row["client"] for row in rows],
            "therapist": [row.get("therapist") or row["client"] for row in rows],
        },
        key=_own_key(rows, path) if keyed else _wai_key(len(rows), path),
    )


def _wai_key(count: int, path: Path) -> list[Item]:
    key = {
        abs(number): Item(scale=scale, sign=1 if number > 0 else -1)
        for scale, numbers in WAI_KEY.items()
        for number in numbers
    }
    if count != len(key):
        raise UserError(f"{path.name} has {count} items, not 36: add scale and sign columns")
    return [key[number] for number in sorted(key)]


def _own_key(rows: list[Row], path: Path) -> list[Item]:
    key = []
    for item, row in enumerate(rows, 1):
        scale, sign = row.get("scale", "").lower(), SIGNS.get(row.get("sign", ""))
        if scale not in SCALES or sign is None:
            raise UserError(
                f"{path.name}, item {item}: the scale must be task, bond or goal, "
                "and the sign 1 or -1"
            )
        key.append(Item.model_validate({"scale": scale, "sign": sign}))
    if missing := set(SCALES) - {item.scale for item in key}:
        raise UserError(f"{path.name} has no item for the {min(missing)} scale")
    return key
