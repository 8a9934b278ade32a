from pathlib import Path

import pytest

import symshape

UNET = Path(__file__).resolve().parents[2] / "examples/models/unet.onnx"


class ModelProto:
    """What symshape uses of ONNX's class."""

    def __init__(self, stored):
        self.stored = stored

    def SerializeToString(self):
        return self.stored

    @classmethod
    def FromString(cls, stored):
        return cls(stored)


@pytest.mark.parametrize("form", [str, Path.read_bytes, lambda path: ModelProto(path.read_bytes())])
def test_a_model_is_a_path_or_bytes_or_a_proto(form):
    result = symshape.ShapeEnv().infer(form(UNET))
    assert str(result.values["pool4"].sizes[2]) == "height // 16"
    assert len(result.guards) == 2


def test_an_annotated_model_comes_back_as_it_was_given():
    annotated = symshape.ShapeEnv().annotate_onnx(UNET)
    assert b"height // 16" in annotated
    assert symshape.ShapeEnv().annotate_onnx(ModelProto(UNET.read_bytes())).stored == annotated
