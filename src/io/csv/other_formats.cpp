#include "io/csv/other_formats.h"

#include <array>
#include <span>

#include "base/fail.h"
#include "base/text.h"
#include "io/npy/npy_header.h"

namespace shoal {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;
  std::string_view what;
  std::string_view remedy;
  std::string_view later{};  ///< Must occur too.
};

constexpr std::string_view kExport = "export the table as CSV";
constexpr std::string_view kUnpack = "unpack it first";
constexpr std::string_view kResave = "open it in a spreadsheet and save it as .xlsx or CSV";
constexpr std::string_view kGivePath =
    "it cannot be read through a pipe or gzip, or from an archive, so save it as a file of its own "
    "and give its path";

constexpr auto kBinarySignatures = std::to_array<Signature>({
    {"PK\x03\x04", "a zip archive or an Excel workbook", kGivePath},
    {"PAR1\x15", "a Parquet file", kGivePath},
    {"ENCOG-00", "EGB data", kGivePath},
    {kNpyMagic, "NumPy data", kGivePath},
    {"\xD0\xCF\x11\xE0", "an old Excel workbook (.xls), or an Office file with a password",
     kResave},
    {"%PDF-", "a PDF document", kExport},
    {"SQLite format 3", "an SQLite database", kExport},
    {"ARROW1\0"sv, "an Arrow or Feather file", kExport},
    {"Obj\x01", "an Avro file", kExport},
    {"\x89HDF", "an HDF5 file", kExport},
    {"\x80\x04\x95", "a Python pickle", kExport},
    {"\x80\x05\x95", "a Python pickle", kExport},
    {"X\n\0\0\0"sv, "an R data file", kExport},
    {"RDX3\nX\n", "an R data file", kExport},
    {"<stata_dta>", "a Stata file", kExport},
    {"$FL2@", "an SPSS file", kExport},
    {"\x89PNG", "a PNG image", kExport},
    {"\xFF\xD8\xFF", "a JPEG image", kExport},
    {"\x1F\x8B", "compressed twice", kUnpack},
    {"BZh", "compressed with bzip2", kUnpack, "1AY&SY"},
    {"\xFD\x37zXZ", "compressed with xz", kUnpack},
    {"\x28\xB5\x2F\xFD", "compressed with zstd", kUnpack},
    {"\x04\x22\x4D\x18", "compressed with lz4", kUnpack},
    {"7z\xBC\xAF", "a 7z archive", kUnpack},
    {"Rar!\x1A", "a RAR archive", kUnpack},
    {"", "a tar archive", kUnpack, "\0ustar"sv},
});

/// In lower case, and without white space. A table may well start with `[id]` or `<DATE>`.
constexpr auto kTextSignatures = std::to_array<Signature>({
    {"{\"", "JSON Lines", kExport, "}{\""},
    {"{\"", "JSON", kExport},
    {"[{", "JSON", kExport},
    {"[[", "JSON", kExport},
    {"[\"", "JSON", kExport},
    {"{\\rtf", "an RTF document", kExport},
    {"<!doctypehtml", "HTML", kResave},
    {"<", "HTML", kResave, "<html"},
    {"<", "HTML", kResave, "</td>"},
    {"mime-version:", "a web archive (MHTML)", kResave},
    {"<?xml", "XML", kExport},
    {"<", "XML", kExport, "</"},
    {"<", "XML", kExport, "/>"},
});

void refuse_any(std::span<const Signature> signatures, std::string_view start,
                const std::string& name) {
  for (const Signature& format : signatures) {
    if (start.starts_with(format.start) && start.find(format.later) != std::string_view::npos)
      fail("{} is {}, not CSV; {}", name, format.what, format.remedy);
  }
}

}  // namespace

void refuse_binary_format(std::string_view start, const std::string& name) {
  refuse_any(kBinarySignatures, start, name);
}

void refuse_text_format(std::string_view start, const std::string& name) {
  std::string squeezed;
  for (const unsigned char c : start) {
    if (c > ' ') squeezed += ascii_lower(static_cast<char>(c));
  }
  refuse_any(kTextSignatures, squeezed, name);
}

}  // namespace shoal
