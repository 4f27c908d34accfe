# Conan has no type stubs.
# mypy: disable-error-code="import-not-found, misc"
import re
from pathlib import Path
from typing import Any

from conan import ConanFile
from conan.errors import ConanException
from conan.tools.build import check_min_cppstd, stdcpp_library
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout
from conan.tools.files import copy, rmdir


class Weft(ConanFile):
    name = "weft"
    description = "A C++20 fiber job system"
    license = "MIT"
    topics = ("jobs", "fibers", "scheduler", "games")

    package_type = "library"
    # Conan replaces these two with objects.
    settings: Any = ("os", "arch", "compiler", "build_type")
    options: Any = {"shared": [True, False], "fPIC": [True, False]}
    default_options = {"shared": False, "fPIC": True}
    implements = ("auto_shared_fpic",)
    generators = "CMakeDeps"
    exports_sources = ("CMakeLists.txt", "LICENSE", "cmake/*", "include/*", "src/*")

    def set_version(self) -> None:
        project = Path(self.recipe_folder, "CMakeLists.txt").read_text(encoding="utf-8")
        if not (found := re.search(r"project\(weft VERSION (\S+)", project)):
            raise ConanException("CMakeLists.txt gives no version")
        self.version = found[1]

    def requirements(self) -> None:
        if self.settings.os != "Windows":
            self.requires("boost/[>=1.74 <2]")

    def validate(self) -> None:
        check_min_cppstd(self, 20)

    def layout(self) -> None:
        cmake_layout(self, build_folder="build/conan")

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)
        for part in ("TESTS", "EXAMPLES", "BENCHMARKS"):
            toolchain.cache_variables[f"WEFT_BUILD_{part}"] = False
        toolchain.generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self) -> None:
        CMake(self).install()
        copy(self, "LICENSE", self.source_folder, Path(self.package_folder, "licenses"))
        # Conan writes its own files for CMake and pkg-config.
        for folder in ("lib/cmake", "lib/pkgconfig", "share/doc"):
            rmdir(self, Path(self.package_folder, folder))

    def package_info(self) -> None:
        info = self.cpp_info
        info.libs = ["weftd" if self.settings.build_type == "Debug" else "weft"]
        if self.settings.os != "Windows":
            info.requires = ["boost::context"]
            info.system_libs = ["pthread"]
        if self.options.shared:
            info.defines = ["WEFT_SHARED"]
            return
        info.system_libs += ["synchronization", "winmm"] if self.settings.os == "Windows" else ["m"]
        if runtime := stdcpp_library(self):  # For a user in C.
            info.system_libs.append(runtime)
