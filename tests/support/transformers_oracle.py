"""Asks `transformers` about configs. It runs in the sandbox's torch environment, with JSON on its input and output."""

import json
import sys
import warnings
from copy import deepcopy


def completed(config):
    """The `transformers` config, with every default filled in."""
    import transformers

    return transformers.AutoConfig.for_model(**deepcopy(config))


def parameters(config):
    import torch
    import transformers

    multimodal = hasattr(config, "vision_config")
    auto = transformers.AutoModelForImageTextToText if multimodal else transformers.AutoModelForCausalLM
    with torch.device("meta"):
        return sum(each.numel() for each in auto.from_config(config).parameters())


def shortened(config):
    """The config without each of its keys in turn, by that key's path."""
    for key, value in config.items():
        if key.endswith("_config") and isinstance(value, dict):
            for path, inner in shortened(value):
                yield f"{key}.{path}", {**config, key: inner}
        elif key != "model_type":
            yield key, {name: each for name, each in config.items() if name != key}


def answer(stated):
    config = completed(stated)
    saved, without = json.loads(config.to_json_string(use_diff=False)), {}
    for path, short in shortened(json.loads(config.to_json_string())):
        try:
            filled = json.loads(completed(short).to_json_string(use_diff=False))
        except Exception:  # transformers refuses it too, with errors of many kinds
            continue
        without[path] = [short, filled]
    return {"parameters": parameters(config), "saved": saved, "without": without}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    json.dump({name: answer(config) for name, config in json.load(sys.stdin).items()}, sys.stdout)
