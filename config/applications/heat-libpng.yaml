extends: heat
description: The heat solver, writing its picture with a libpng that is built from source
options: {png: true}
needs: [{application: libpng, when: {png: true}}]
