from ._kernel import KernelClassifier as KernelClassifier
