"""Reports each file here as skipped, without importing it, where PyTorch is missing."""

import pytest


class NeedsTorch(pytest.Module):
    def collect(self):
        pytest.importorskip("torch", reason=f"{self.path.name} needs PyTorch")
        return super().collect()


def pytest_pycollect_makemodule(module_path, parent):
    return NeedsTorch.from_parent(parent, path=module_path)
