description: PAPI from source, for machines that lack the version wanted; a library for other applications to need
source: {url: https://icl.utk.edu/projects/papi/downloads/papi-$papi_version.tar.gz, sha256: $papi_sha256}
options:
  # 7.0.1 is c105da5d8fea7b113b0741a943d467a06c98db959ce71bdd9a50b9f03eecc43e
  papi_version: 7.1.0
  papi_sha256: 5818afb6dba3ece57f51e65897db5062f8e3464e6ed294b654ebf34c3991bc4f
in_source: true
# PAPI's own tests would count on the login node, and can hang. papi-count tests where the jobs run.
configure: cd src && ./configure --prefix="$prefix" --with-tests= CC="$CC"
build: |
  make -C src -j "$jobs"
  make -C src install
