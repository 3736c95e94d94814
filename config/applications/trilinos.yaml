# The options are those of Trilinos's own performance tests, https://github.com/trilinos/Trilinos/issues/15141,
# plus Galeri, which makes the matrices of MueLu's driver. What belongs to one machine (library paths, the GPU)
# is in that machine's file, as the array trilinos_site_options, and as trilinos_site_flags for the compiler.
description: Trilinos from source, with the MiniEM and MueLu drivers; a library for other applications to need
source: {git: https://github.com/trilinos/Trilinos.git, ref: $trilinos_ref}
options:
  trilinos_ref: trilinos-release-16-2-0
  openmp: false

configure: |
  settings=(
    -D CMAKE_INSTALL_PREFIX:PATH="$prefix"
    -D CMAKE_BUILD_TYPE:STRING=RELEASE
    -D CMAKE_CXX_STANDARD=17
    -D CMAKE_C_COMPILER="$CC"
    -D CMAKE_CXX_COMPILER="$CXX"
    -D CMAKE_C_FLAGS:STRING="$CFLAGS"
    -D CMAKE_CXX_FLAGS:STRING="$CXXFLAGS ${trilinos_site_flags-}"
    -D CMAKE_SKIP_INSTALL_RPATH=TRUE
    -D Trilinos_ENABLE_OpenMP:BOOL="$openmp"
    -D Kokkos_ENABLE_OPENMP:BOOL="$openmp"
    -D Trilinos_TEST_CATEGORIES=PERFORMANCE
    -D Trilinos_WARNINGS_AS_ERRORS_FLAGS:STRING=
    -D Phalanx_INDEX_SIZE_TYPE:STRING=INT
  )
  on=(
    TPL_ENABLE_{MPI,BLAS,LAPACK,Netcdf,Pnetcdf,HDF5} TPL_Netcdf_PARALLEL
    KOKKOSKERNELS_ENABLE_TPL_{BLAS,LAPACK}
    Trilinos_ENABLE_{CXX11,EXPLICIT_INSTANTIATION}
    Trilinos_ENABLE_{Amesos2,Anasazi,Belos,Galeri,Ifpack2,Kokkos,MueLu,ShyLU_DDFROSch,Stratimikos,Teko}
    Trilinos_ENABLE_{Teuchos,Thyra,ThyraTpetraAdapters,Tpetra,Zoltan,Zoltan2}
    Trilinos_ENABLE_Panzer{DofMgr,DiscFE,ExprEval,MiniEM}
    {Ifpack2,MueLu,PanzerMiniEM,Tpetra}_ENABLE_TESTS PanzerMiniEM_ENABLE_EXAMPLES
    Kokkos_ENABLE_{SERIAL,LIBDL} Amesos2_ENABLE_KLU2 Zoltan_ENABLE_ULONG_IDS
    Ifpack2_ENABLE_BlockTriDiContainer_Timers Tpetra_ENABLE_MMM_Timings Tpetra_INST_INT_LONG_LONG
  )
  off=(
    TPL_ENABLE_{Boost,BoostLib,Matio,SuperLU,X11} ML_ENABLE_SuperLU
    Trilinos_ENABLE_{ALL_OPTIONAL_PACKAGES,ALL_PACKAGES,EXAMPLES,TESTS,SHADOW_WARNINGS,Fortran,Epetra,EpetraExt}
    Trilinos_ASSERT_MISSING_PACKAGES Trilinos_VERBOSE_CONFIGURE
    {Intrepid,Intrepid2,Kokkos}_ENABLE_TESTS Kokkos_ENABLE_EXAMPLES
    Phalanx_SHOW_DEPRECATED_WARNINGS Tpetra_INST_INT_INT
  )
  for name in "${on[@]}"; do settings+=(-D "$name:BOOL=ON"); done
  for name in "${off[@]}"; do settings+=(-D "$name:BOOL=OFF"); done
  cmake "${settings[@]}" "${trilinos_site_options[@]}" "$source"

build: |
  cmake --build . --parallel "$jobs" --target install
  miniem=packages/panzer/mini-em/example/BlockPrec
  muelu=packages/muelu/test/scaling
  install -D -t "$prefix/bin" "$miniem/PanzerMiniEM_BlockPrec.exe" "$muelu/MueLu_Driver.exe"
  install -D -m 644 -t "$prefix/share/miniem" "$source/$miniem"/*.xml
  install -D -m 644 -t "$prefix/share/muelu" "$source/$muelu"/*.xml
build_time_limit: 8h
