from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="bags",
    py_modules=[],
    ext_modules=[CUDAExtension("bags_ops", ["bags.cu"])],
    cmdclass={"build_ext": BuildExtension},
)
