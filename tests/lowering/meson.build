test_programs += {'lowering': {'sources': files('forms_test.cu', 'graph_test.cu', 'polls_test.cpp'), 'suites': ['unit']}}
