#version 450
// rules: check a: OpMemoryModel => warning "{len(distinct([[[1], [2, 3]], [[1, 2], [3]], [[1], [2, 3]]]))} kinds"
// says: 2 kinds
void main() {}
