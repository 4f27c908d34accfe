# Conan has no type stubs.
# mypy: disable-error-code="import-not-found, misc"
from conan import ConanFile


class SystemBoost(ConanFile):
    """Stands in for ConanCenter's recipe, so that the test needs no network. It links the system's Boost."""

    name = "boost"
    version = "1.74.0"

    def package_info(self) -> None:
        self.cpp_info.set_property("cmake_file_name", "Boost")
        context = self.cpp_info.components["context"]
        context.set_property("cmake_target_name", "Boost::context")
        context.includedirs = []
        context.libdirs = []
        context.system_libs = ["boost_context"]
