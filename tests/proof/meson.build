test_programs += {
  'proof': {
    'sources': files(
      'driver_rules.cpp',
      'generator.cpp',
      'interpreter.cpp',
      'random_test.cpp',
      'sabotage_test.cpp',
      'script.cpp',
      'translate.cu',
      'trial.cpp',
      'workspace.cpp',
    ),
  },
}
suites_of += {'sabotage_test': ['cpu']}
