description: libpng 1.6.37 from source, for machines that lack it; a library for other applications to need
source:
  url: https://downloads.sourceforge.net/project/libpng/libpng16/1.6.37/libpng-1.6.37.tar.xz
  sha256: 505e70834d35383537b6491e7ae8641f1a4bed1876dbfe361201fc80868d88ca
in_source: true
configure: ./configure --prefix="$prefix" CC="$CC" CFLAGS="$CFLAGS -O2" LDFLAGS="$LDFLAGS"
build: |
  make -j "$jobs" check
  make install
