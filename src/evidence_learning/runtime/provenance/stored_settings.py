"""A study's settings in the form in which records are compared with them."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from evidence_learning.config import Config
from evidence_learning.errors import InputError
from evidence_learning.models.registry import model_name, model_settings

Stored = dict[str, Any]
"""`settings` by key, the dotted keys that are `at_default`, and `model_settings` as written."""

_MODEL_LISTS = ("models", "parameters_only")


def stored_settings(config: Config) -> Stored:
    """The settings of a config, as the record of a run holds them."""
    settings, at_default = config.by_key(), list(_at_default(config))
    for key in settings:
        section, _, name = key.partition(".")
        if section == "model":
            own = model_settings(config.entry(name), config.model_settings.get(name))
            at_default += _at_default(own, f"{key}.settings.")
    written = to_jsonable_python(config.model_settings)
    return {"settings": settings, "at_default": at_default, "model_settings": written}


def settings_without_running(given: dict[str, Any], run: Stored) -> Stored:
    """`stored_settings` of a config that has not been parsed, without running the user's models.

    Only its file knows a user's model's defaults, so those are taken from the last run.
    """
    entries = _listed(given, "models")
    own = {model_name(e): e for e in entries if isinstance(e, str) and e.endswith(".py")}
    rest, lists = dict(given), {}

    def built_in(names: list[Any]) -> list[Any]:
        return [name for name in names if name not in (*own, *own.values())] or ["lr"]

    if own:
        rest["models"] = built_in(entries)
        for key in _MODEL_LISTS:
            if names := _listed(given.get("recovery"), key):
                lists[key] = names
                rest["recovery"] = rest["recovery"] | {key: built_in(names)}
    written = given.get("model_settings")
    if isinstance(written, dict):
        rest["model_settings"] = {name: each for name, each in written.items() if name not in own}
    stored = stored_settings(Config.parse(rest))
    settings = stored["settings"]
    settings["models"] = entries or settings["models"]
    settings["recovery"] |= lists
    settings |= {f"recovery.{key}": names for key, names in lists.items()}
    for name, entry in own.items():
        chosen = (written or {}).get(name) or {}
        if not isinstance(chosen, dict):
            raise InputError(f"model_settings.{name}: write its settings as `key: value`.")
        values = _user_model_settings(name, to_jsonable_python(chosen), run)
        settings[f"model.{name}"] = {"entry": entry, "settings": values}
        prefix = f"model.{name}.settings."
        stored["at_default"] += [prefix + key for key in values.keys() - chosen.keys()]
    return stored


def _user_model_settings(name: str, chosen: dict[str, Any], run: Stored) -> dict[str, Any]:
    """The last run's values, with the changes that the config has had since."""
    values = dict(run.get("settings", {}).get(f"model.{name}", {}).get("settings", {}))
    before = run.get("model_settings", {}).get(name) or {}
    for key in before.keys() - chosen.keys():
        if f"model.{name}.settings.{key}" not in run["at_default"]:
            values.pop(key, None)
    return values | {k: value for k, value in chosen.items() if (k, value) not in before.items()}


def _listed(section: Any, key: str) -> list[Any]:
    names = section.get(key) if isinstance(section, dict) else None
    return names if isinstance(names, list) else []


def _at_default(settings: Any, prefix: str = "") -> Iterator[str]:
    """The dotted key of each setting, at any depth, that has its default value."""
    if isinstance(settings, BaseModel):
        for name, field in type(settings).model_fields.items():
            value = getattr(settings, name)
            if not field.is_required():
                default = field.get_default(call_default_factory=True)
                if to_jsonable_python(value) == to_jsonable_python(default):
                    yield prefix + name
            yield from _at_default(value, f"{prefix}{name}.")
    elif isinstance(settings, dict | list | tuple):
        for key, value in settings.items() if isinstance(settings, dict) else enumerate(settings):
            yield from _at_default(value, f"{prefix}{key}.")
