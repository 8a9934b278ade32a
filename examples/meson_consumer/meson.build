project('symshape_consumer', 'cpp', default_options: ['cpp_std=c++20'])

# An installed copy, or else the one that subprojects/symshape.wrap names.
executable('first_guard', '../first_guard.cpp', dependencies: dependency('symshape'))
