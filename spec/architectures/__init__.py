"""Works out a model's weights and KV cache from its config.json, for the architectures in `families.py`."""
