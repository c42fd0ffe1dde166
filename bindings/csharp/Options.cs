using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;

namespace Shoal {

/// <summary>
/// A job's options, under the command line's names. The job refuses one that it would not use.
/// </summary>
public sealed class Options {
  // Each value is JSON.
  private readonly List<KeyValuePair<string, string>> values =
      new List<KeyValuePair<string, string>>();

  /// <summary>
  /// Sets an option, or with null unsets it, and returns this object. A value is text, a finite
  /// number, a boolean, or an array, collection or dictionary of those.
  /// </summary>
  public Options Set(string name, object value) {
    Given.NotNull(name, nameof(name));
    string json = value == null ? null : Json(value);
    values.RemoveAll(member => member.Key == name);
    if (json != null) values.Add(new KeyValuePair<string, string>(name, json));
    return this;
  }

  /// <summary>The options as a JSON object.</summary>
  public override string ToString() {
    return "{" + string.Join(",", values.Select(member => Quote(member.Key) + ":" + member.Value)) +
           "}";
  }

  /// <summary>With the columns as `target`, if there are some and that is not set.</summary>
  internal static byte[] Encode(Options options, string[] targets = null) {
    var all = new Options();
    if (options != null) all.values.AddRange(options.values);
    if (targets != null && !all.values.Exists(member => member.Key == "target"))
      all.Set("target", targets);
    return Utf8.Of(all.ToString());
  }

  private static string Json(object value) {
    CultureInfo plain = CultureInfo.InvariantCulture;
    if (value is string || value is char) return Quote(value.ToString());
    if (value is bool) return (bool)value ? "true" : "false";
    if (IsNumber(value) && Math.Abs(Convert.ToDouble(value, plain)) <= double.MaxValue)
      return ((IFormattable)value).ToString(value is double || value is float ? "R" : "G", plain);
    if (value is IDictionary) {
      var members = new Options();
      foreach (DictionaryEntry item in (IDictionary)value)
        members.Set(item.Key.ToString(), item.Value);
      return members.ToString();
    }
    if (value is IEnumerable)
      return "[" + string.Join(",", ((IEnumerable)value).Cast<object>().Select(Json)) + "]";
    throw new ArgumentException("an option cannot take " + (value ?? "null"));
  }

  internal static bool IsNumber(object value) {
    TypeCode type = Convert.GetTypeCode(value);
    return type >= TypeCode.SByte && type <= TypeCode.Decimal && !(value is Enum);
  }

  private static string Quote(string text) {
    var quoted = new StringBuilder("\"");
    foreach (char c in text) {
      // A NUL is left for Utf8 to refuse, since it would cut a file's name short.
      if (c == '"' || c == '\\' || (c != 0 && c < ' ')) {
        quoted.Append("\\u").Append(((int)c).ToString("x4"));
      } else {
        quoted.Append(c);
      }
    }
    return quoted.Append('"').ToString();
  }
}

}
