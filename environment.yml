# Everything that building, testing and linting need. `./dev` installs it.
name: aglet
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - gxx=15
  - cmake=4
  - ninja
  - ccache
  - mold
  - patchelf
  - clang=22
  - clang-tools=22
  - compiler-rt=22
  # Libraries
  - libarrow=25 # ./dev adapts it
  - libparquet=25
  - mariadb-connector-c=3.4
  - nlohmann_json=3
  - cli11=2
  - fmt=12
  - xxhash=0.8
  - libdeflate=1
  - libabseil
  - openssl
  - libiconv
  - libduckdb=1.5.1
  - snappy=1.2 # ./dev builds it anew
  - libthrift
  - libboost-headers
  - krb5
  - libcurl
  - aws-sdk-cpp
  - pugixml
  - simdjson
  - pcre2
  - icu
  - libedit
  - librdkafka=2
  - yaml-cpp=0.8
  - cpp-httplib
  - nanobind=2
  # Tests, benchmarks and linters
  - gtest=1
  - python=3.12
  - pip
  - pytest=9
  - pytest-xdist=3
  - pymysql=1
  - python-confluent-kafka=2
  - prometheus_client
  - selenium
  - ruff=0.16
  - mypy=1
