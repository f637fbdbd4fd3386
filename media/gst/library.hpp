#pragma once

#include <gst/gst.h>

#include <functional>

#include "media/common.hpp"
#include "media/gst/handles.hpp"

// GStreamer's start-up, and its calls with their results checked.
namespace camlane::media {

inline std::string take_text(gchar* text) { return text == nullptr ? "" : own(text).get(); }

/// Safe to call often.
void start_gstreamer();

/// Refuses an element that is not installed, with its package.
Owned<GstElement> make_element(const std::string& factory);
/// A bin from launch syntax. On its outside are its loose pads, or only the one pad of the element named.
Owned<GstElement> parse_chain(const std::string& text, const char* element = nullptr,
                              const char* pad = nullptr);
/// Every element in a bin, at any depth.
std::vector<GstElement*> elements_in(GstElement* bin);
std::string factory_of(GstElement* element);
/// Does nothing if this version of the element lacks the property.
void set_if_present(GstElement* element, const char* property, const std::string& value);
Owned<GstPad> pad_of(GstElement* element, const char* name);

/// The handler lives as long as the pad.
void add_probe(GstPad* pad, int type, std::function<GstPadProbeReturn(GstPad*, GstPadProbeInfo*)> handler);
/// Calls the handler for the element's `src` pad, or else for each pad that it adds.
void for_each_source_pad(GstElement* element, std::function<void(GstPad*)> handler);

}  // namespace camlane::media
