#include "gausskit/io/model_file.hpp"
#include "support/checks.hpp"

namespace gausskit {

TEST_CASE("packed numbers are base64 and read back exactly") {
  CHECK(pack_numbers(Vector{{1}}) == "AAAAAAAA8D8=");
  for (const Index rows : {0, 1, 2, 3, 50}) {
    const Matrix values = Random(6).normals(rows, 2);
    const Json packed = pack_numbers(values);
    CHECK(unpack_numbers({packed, "file"}, rows, 2) == values);
    CHECK_THROWS_AS(unpack_numbers({packed, "file"}, rows + 1, 2), Error);
  }
}

TEST_CASE("JSON errors give the place") {
  CHECK(parse_json_values("\xEF\xBB\xBF{\"a\": 1}\r\n{\"a\": 2}\n", "f").size() == 2);
  CHECK_THROWS_WITH(parse_json("{\"a\": 1, \"a\": 2}", "f"), "f: the key 'a' stands twice in one object");
  CHECK_THROWS_WITH(parse_json(std::string(1000, '['), "f"), "f: the JSON nests deeper than the limit of 64");
  const Json json = parse_json(R"({"a": [1, "x"]})", "f");
  CHECK_THROWS_WITH(JsonView(json, "f")["a"].vector(), "f, a[1]: expected a number, found '\"x\"'");
}

}  // namespace gausskit
