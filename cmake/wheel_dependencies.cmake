# Finds nvcc and the command's libraries for a build by pip, on a machine that may have neither.

if("$ENV{CUDACXX}" STREQUAL "") # pip has then installed NVIDIA's compiler wheels
  execute_process(COMMAND ${Python_EXECUTABLE} -c
      "import importlib.metadata as m; print(m.distribution('nvidia-cuda-nvcc').locate_file(''))"
    OUTPUT_VARIABLE wheels OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(CMAKE_CUDA_COMPILER ${wheels}/nvidia/cu13/bin/nvcc CACHE FILEPATH "CUDA compiler")
  # nvcc looks for the runtime in lib64, and the wheels have it in lib.
  string(APPEND CMAKE_CUDA_FLAGS_INIT " -L\"${wheels}/nvidia/cu13/lib\"")
endif()

# Each library is downloaded only if the system does not have it.
include(FetchContent)
FetchContent_Declare(CLI11 SYSTEM
  URL https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.5.0.tar.gz
  URL_HASH SHA256=17e02b4cddc2fa348e5dbdbb582c59a3486fa2b2433e70a0c3bacb871334fd55
  DOWNLOAD_EXTRACT_TIMESTAMP OFF
  FIND_PACKAGE_ARGS)
FetchContent_Declare(fmt SYSTEM
  URL https://github.com/fmtlib/fmt/archive/refs/tags/11.2.0.tar.gz
  URL_HASH SHA256=bc23066d87ab3168f27cef3e97d545fa63314f5c79df5ea444d41d56f962c6af
  DOWNLOAD_EXTRACT_TIMESTAMP OFF
  FIND_PACKAGE_ARGS 8.1)
FetchContent_Declare(nlohmann_json SYSTEM
  URL https://github.com/nlohmann/json/releases/download/v3.12.0/json.tar.xz
  URL_HASH SHA256=42f6e95cad6ec532fd372391373363b62a14af6d771056dbfc86160e6dfff7aa
  DOWNLOAD_EXTRACT_TIMESTAMP OFF
  FIND_PACKAGE_ARGS)
message(STATUS "CLI11, fmt and nlohmann-json come from the system, or else from GitHub. "
               "Debian's packages are libcli11-dev, libfmt-dev and nlohmann-json3-dev.")
FetchContent_MakeAvailable(CLI11 fmt nlohmann_json)
