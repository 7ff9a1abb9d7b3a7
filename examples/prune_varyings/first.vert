#version 450
layout(location = 0) in vec4 position;
layout(location = 0) out vec4 unread;
layout(location = 1) out vec4 tint;

void main() {
    unread = sin(position);
    tint = cos(position);
    gl_Position = position;
}
