#version 450
// apply: --set rename_to=clear
// keep: OpEntryPoint GLCompute %main "clear"
layout(binding = 0) buffer Data { uint total; };

void main() { total = 0; }
