test_programs += {'lowering': {'sources': files('forms_test.cu', 'graph_test.cu'), 'suites': ['unit']}}
