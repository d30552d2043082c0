# Run in the folder that is to hold the program: make -f PATH/Makefile
VPATH = $(dir $(MAKEFILE_LIST)) /usr/share/wayland-protocols/stable/xdg-shell
CXXFLAGS = -Wall -I. -isystem /usr/include/opencv4

interop: interop.o window.o xdg-shell.o
	$(CXX) -o $@ $^ -lopencv_core -lGL -lEGL -lX11 -lwayland-client -lwayland-egl

interop.o: window.h
window.o: window.h xdg-shell.h

xdg-shell.h: xdg-shell.xml
	wayland-scanner client-header $< $@

xdg-shell.c: xdg-shell.xml
	wayland-scanner private-code $< $@
