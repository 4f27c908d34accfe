# Conan has no type stubs.
# mypy: disable-error-code="import-not-found, misc"
from pathlib import Path

from conan import ConanFile
from conan.tools.cmake import CMake, cmake_layout


class UsesWeft(ConanFile):
    """Builds and runs the README's program. ../run.sh puts this in a copy of ../consumer."""

    settings = ("os", "arch", "compiler", "build_type")
    generators = ("CMakeDeps", "CMakeToolchain")

    def requirements(self) -> None:
        self.requires(self.tested_reference_str)

    def layout(self) -> None:
        cmake_layout(self)

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def test(self) -> None:
        self.run(str(Path(self.build_folder, "readme")), env="conanrun")
