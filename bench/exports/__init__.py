"""The models that `architectures.py` exports, and how it exports them."""
