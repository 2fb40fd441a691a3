#include "connectors/mysql/spelling.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <iterator>
#include <vector>

#include "base/value_text.h"
#include "connectors/mysql/bytes.h"

namespace aglet::mysql {
namespace {

constexpr int kMaxDepth = 128;

enum class Shape : uint8_t { kPoint = 1, kLine, kPolygon, kMultiPoint, kMultiLine, kMultiPolygon, kCollection };
constexpr std::string_view kShapeNames[] = {"",           "Point",           "LineString",   "Polygon",
                                            "MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection"};

// Reads well-known binary: a byte for the order, which is little-endian in all that a server stores, the shape in 4
// bytes, and then a point's two doubles, or a count and that many points, rings or whole geometries.
class GeometryPrinter {
 public:
  GeometryPrinter(std::string_view stored, std::string& out) : reader_(stored), out_(out) {}

  bool Print() {
    const auto srid = static_cast<int32_t>(reader_.Integer(4));
    const Shape shape = TakeShape();
    out_ += '{';
    PrintBody(shape, 0);
    fmt::format_to(std::back_inserter(out_), R"(,"type":"{}","srid":{}}})", Name(shape), srid);
    return reader_.ok() && reader_.rest().empty();
  }

 private:
  using Point = std::array<double, 2>;

  static std::string_view Name(Shape shape) { return kShapeNames[static_cast<int>(shape)]; }
  void Fail() { reader_.Take(UINT64_MAX); }

  Shape TakeShape() {
    const bool little_endian = reader_.Byte() == 1;
    const uint64_t number = reader_.Integer(4);
    if (little_endian && number > 0 && number < std::size(kShapeNames)) return static_cast<Shape>(number);
    Fail();
    return Shape::kPoint;
  }

  Point TakePoint() { return {std::bit_cast<double>(reader_.Integer(8)), std::bit_cast<double>(reader_.Integer(8))}; }

  template <typename PrintItem>
  void PrintList(PrintItem print_item) {
    out_ += '[';
    const uint64_t count = reader_.Integer(4);
    for (uint64_t i = 0; i < count && reader_.ok(); ++i) {
      if (i > 0) out_ += ',';
      print_item(i);
    }
    out_ += ']';
  }

  void PrintBody(Shape shape, int depth) {
    if (depth >= kMaxDepth) return Fail();
    out_ += shape == Shape::kCollection ? R"("geometries":)" : R"("coordinates":)";
    if (shape != Shape::kCollection) return PrintCoordinates(shape);
    PrintList([&](uint64_t) {
      const Shape member = TakeShape();
      fmt::format_to(std::back_inserter(out_), R"({{"type":"{}",)", Name(member));
      PrintBody(member, depth + 1);
      out_ += '}';
    });
  }

  void PrintCoordinates(Shape shape) {
    if (shape == Shape::kPoint) return PrintPoint(TakePoint());
    PrintList([&](uint64_t index) {
      if (shape == Shape::kLine) return PrintPoint(TakePoint());
      if (shape == Shape::kPolygon) return PrintRing(/*is_hole=*/index > 0);
      const Shape member = TakeShape();
      static_cast<int>(member) + 3 == static_cast<int>(shape) ? PrintCoordinates(member) : Fail();
    });
  }

  // GeoJSON has the outer ring run counterclockwise, and the holes clockwise.
  void PrintRing(bool is_hole) {
    std::vector<Point> ring;
    for (uint64_t count = reader_.Integer(4); count > 0 && reader_.ok(); --count) ring.push_back(TakePoint());
    double area = 0;
    for (size_t i = 1; i < ring.size(); ++i) {
      area += (ring[i - 1][0] - ring[i][0]) * (ring[i - 1][1] + ring[i][1] - 2 * ring[0][1]);
    }
    if (is_hole ? area > 0 : area < 0) std::ranges::reverse(ring);
    out_ += '[';
    for (const Point& point : ring) {
      if (&point != ring.data()) out_ += ',';
      PrintPoint(point);
    }
    out_ += ']';
  }

  void PrintPoint(const Point& point) {
    out_ += '[';
    PrintNumber(point[0]);
    out_ += ',';
    PrintNumber(point[1]);
    out_ += ']';
  }

  void PrintNumber(double value) {
    char text[kMaxJavaRealBytes];
    if (!std::isfinite(value)) {
      out_ += "null";
    } else if (value == std::trunc(value) && std::abs(value) < 1e17) {
      out_ += fmt::format_int(static_cast<int64_t>(value)).c_str();
    } else {
      out_.append(text, PutJavaReal(value, text));
    }
  }

  ByteReader reader_;
  std::string& out_;
};

}  // namespace

bool AppendGeometryText(std::string_view stored, std::string& out) { return GeometryPrinter(stored, out).Print(); }

void AppendUuidText(std::string_view bytes, std::string& out) {
  const size_t start = out.size();
  out += absl::BytesToHexString(bytes);
  for (const size_t dash : {20, 16, 12, 8}) out.insert(start + dash, 1, '-');
}

// Unlike inet_ntop, MariaDB also leaves out a run of just one zero.
void AppendAddressText(std::string_view bytes, std::string& out) {
  if (bytes.size() == 4) {
    const auto part = [&](int i) { return static_cast<uint8_t>(bytes[i]); };
    fmt::format_to(std::back_inserter(out), "{}.{}.{}.{}", part(0), part(1), part(2), part(3));
    return;
  }
  const auto word = [&](size_t i) { return BigEndian(bytes.substr(2 * i, 2)); };
  size_t gap = 0;
  size_t gap_words = 0;
  for (size_t i = 0, zeros = 0; i < 8; ++i) {
    zeros = word(i) == 0 ? zeros + 1 : 0;
    if (zeros <= gap_words) continue;
    gap = i + 1 - zeros;
    gap_words = zeros;
  }
  if (gap == 0 && (gap_words == 6 || (gap_words == 5 && word(5) == 0xFFFF))) {
    out += gap_words == 6 ? "::" : "::ffff:";
    return AppendAddressText(bytes.substr(12), out);
  }
  for (size_t i = 0; i < 8; ++i) {
    if (gap_words > 0 && i == gap) {
      out += i == 0 ? "::" : ":";
      i += gap_words - 1;
    } else {
      fmt::format_to(std::back_inserter(out), "{:x}{}", word(i), i < 7 ? ":" : "");
    }
  }
}

}  // namespace aglet::mysql
