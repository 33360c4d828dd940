// The options of nvcc that need a decision when a build's command is turned into one for PTX.
#pragma once

#include <cstdint>
#include <string_view>

namespace onchip::cli::input {

enum class treatment : std::uint8_t {
  keep,  ///< it changes the device code, or whether it compiles
  drop,  ///< it picks a phase or an output, or turns optimisation off
  macro,
  folder,
  header,
  host_list,
  options_file,
  architecture,
  relocatable,
};

struct nvcc_option {
  std::string_view name;
  std::string_view long_name;
  treatment treated;
  bool has_value = false;
};

inline constexpr nvcc_option nvcc_options[] = {
    {"-D", "--define-macro", treatment::macro, true},
    {"-U", "--undefine-macro", treatment::macro, true},
    {"-I", "--include-path", treatment::folder, true},
    {"-isystem", "--system-include", treatment::folder, true},
    {"-iquote", "-iquote", treatment::folder, true},
    {"-idirafter", "-idirafter", treatment::folder, true},
    {"-include", "--pre-include", treatment::header, true},
    {"-Xcompiler", "--compiler-options", treatment::host_list, true},
    {"-optf", "--options-file", treatment::options_file, true},
    {"-arch", "--gpu-architecture", treatment::architecture, true},
    {"-gencode", "--generate-code", treatment::architecture, true},
    {"-dc", "--device-c", treatment::relocatable},

    {"-std", "--std", treatment::keep, true},
    {"-rdc", "--relocatable-device-code", treatment::keep, true},
    {"-ftz", "--ftz", treatment::keep, true},
    {"-fmad", "--fmad", treatment::keep, true},
    {"-prec-div", "--prec-div", treatment::keep, true},
    {"-prec-sqrt", "--prec-sqrt", treatment::keep, true},
    {"-default-stream", "--default-stream", treatment::keep, true},
    {"-diag-suppress", "--diag-suppress", treatment::keep, true},
    {"-ftemplate-depth", "--ftemplate-depth", treatment::keep, true},
    {"-static-global-template-stub", "--static-global-template-stub", treatment::keep, true},
    {"-ewp", "--extensible-whole-program", treatment::keep},
    {"-restrict", "--restrict", treatment::keep},
    {"-use_fast_math", "--use_fast_math", treatment::keep},
    {"-extended-lambda", "--extended-lambda", treatment::keep},
    {"-expt-extended-lambda", "--expt-extended-lambda", treatment::keep},
    {"-expt-relaxed-constexpr", "--expt-relaxed-constexpr", treatment::keep},
    {"-extra-device-vectorization", "--extra-device-vectorization", treatment::keep},
    {"-allow-unsupported-compiler", "--allow-unsupported-compiler", treatment::keep},

    {"-x", "--x", treatment::drop, true},
    {"-o", "--output-file", treatment::drop, true},
    {"-odir", "--output-directory", treatment::drop, true},
    {"-code", "--gpu-code", treatment::drop, true},
    {"-keep-dir", "--keep-dir", treatment::drop, true},
    {"-MF", "--dependency-output", treatment::drop, true},
    {"-MT", "--dependency-target-name", treatment::drop, true},
    {"-Xptxas", "--ptxas-options", treatment::drop, true},
    {"-Xlinker", "--linker-options", treatment::drop, true},
    {"-Xnvlink", "--nvlink-options", treatment::drop, true},
    {"-G", "--device-debug", treatment::drop},
    {"-c", "--compile", treatment::drop},
    {"-dw", "--device-w", treatment::drop},
    {"-E", "--preprocess", treatment::drop},
    {"-cubin", "--cubin", treatment::drop},
    {"-fatbin", "--fatbin", treatment::drop},
    {"-dlto", "--dlink-time-opt", treatment::drop},
    {"-keep", "--keep", treatment::drop},
    {"-save-temps", "--save-temps", treatment::drop},
    {"-M", "--generate-dependencies", treatment::drop},
    {"-MM", "--generate-nonsystem-dependencies", treatment::drop},
    {"-MD", "--generate-dependencies-with-compile", treatment::drop},
    {"-MMD", "--generate-nonsystem-dependencies-with-compile", treatment::drop},
    {"-MP", "--generate-dependency-targets", treatment::drop},
};

/// Prefixes of the host compiler's options that define macros or say where headers are.
inline constexpr std::string_view preprocessor_options[] = {
    "-march=", "-mcpu=", "-mavx", "-msse", "-mfma", "-mf16c", "-fopenmp", "-pthread", "--sysroot="};

}  // namespace onchip::cli::input
