; Installs for every user. /S is silent, /SITE=FILE deploys site settings, and /D=FOLDER, last, is where.
; It exits 0 when done, 3 if OncoDesk is running, 4 if the site settings cannot be deployed, 5 if files cannot
; be written. No store is ever touched.

Unicode true
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
    Target amd64-unicode
!endif
SetCompressor /SOLID lzma
ManifestDPIAware true
RequestExecutionLevel admin
AllowSkipFiles off

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include x64.nsh

!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\OncoDesk"
!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"

Name "OncoDesk ${VERSION}"
BrandingText "For research and decision support. Not a certified medical device."
OutFile "${SETUP}"

!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Stop CODE MESSAGE
    MessageBox MB_ICONSTOP "${MESSAGE}" /SD IDOK
    SetErrorLevel ${CODE}
    Quit
!macroend

; Windows lets nobody write to a program that is running.
!macro RequireClosed PROGRAM
    ${If} ${FileExists} "$INSTDIR\${PROGRAM}"
        ClearErrors
        FileOpen $0 "$INSTDIR\${PROGRAM}" a
        ${If} ${Errors}
            !insertmacro Stop 3 "OncoDesk is running. Close it for every user, and try again."
        ${EndIf}
        FileClose $0
    ${EndIf}
!macroend

; By name, never the whole folder: someone may have put a store in it.
!macro RemoveProgram
    !insertmacro RequireClosed oncodesk.exe
    !insertmacro RequireClosed oncodesk-gui.exe
    ${If} ${FileExists} "$INSTDIR\oncodesk*.exe"
        RMDir /r "$INSTDIR\_internal"
        RMDir /r "$INSTDIR\licences"
        RMDir /r "$INSTDIR\manual"
        Delete "$INSTDIR\sbom.cdx.json"
        Delete "$INSTDIR\SHA256SUMS"
        Delete "$INSTDIR\site.example.ini"
        Delete "$INSTDIR\oncodesk.exe"
        Delete "$INSTDIR\oncodesk-gui.exe"
    ${EndIf}
!macroend

Function .onInit
    SetRegView 64
    SetShellVarContext all ; $APPDATA is now ProgramData
    ${If} $INSTDIR == ""
        ReadRegStr $INSTDIR HKLM "${KEY}" InstallLocation
    ${EndIf}
    ${If} $INSTDIR == ""
        StrCpy $INSTDIR "$PROGRAMFILES64\OncoDesk"
    ${EndIf}
FunctionEnd

Function un.onInit
    SetRegView 64
    SetShellVarContext all
FunctionEnd

Section
    ${GetOptions} $CMDLINE /SITE= $1
    ${If} $1 != ""
        GetFullPathName $1 $1
        ${IfNot} ${FileExists} $1
            !insertmacro Stop 4 "The file that /SITE names does not exist."
        ${EndIf}
    ${EndIf}
    !insertmacro RemoveProgram

    SetErrorLevel 5 ; until the files are in place
    SetOutPath $INSTDIR
    File /r "${BUNDLE}\*"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    CreateShortcut "$SMPROGRAMS\OncoDesk.lnk" "$INSTDIR\oncodesk-gui.exe"
    WriteRegStr HKLM "${KEY}" DisplayName "OncoDesk (${FLAVOUR})"
    WriteRegStr HKLM "${KEY}" DisplayVersion "${VERSION}"
    WriteRegStr HKLM "${KEY}" DisplayIcon "$INSTDIR\oncodesk-gui.exe"
    WriteRegStr HKLM "${KEY}" InstallLocation $INSTDIR
    WriteRegStr HKLM "${KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKLM "${KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD HKLM "${KEY}" EstimatedSize ${KIBIBYTES}
    WriteRegDWORD HKLM "${KEY}" NoModify 1
    WriteRegDWORD HKLM "${KEY}" NoRepair 1

    ; Any user may create a file under ProgramData, so the administrator's is there first.
    ${If} $1 == ""
    ${AndIfNot} ${FileExists} "$APPDATA\OncoDesk\site.ini*"
        StrCpy $1 "$INSTDIR\site.example.ini"
    ${EndIf}
    ${If} $1 != ""
        CreateDirectory "$APPDATA\OncoDesk"
        ClearErrors
        CopyFiles /SILENT $1 "$APPDATA\OncoDesk\site.ini"
        ${If} ${Errors}
            !insertmacro Stop 4 "OncoDesk is installed, but its site settings could not be copied."
        ${EndIf}
    ${EndIf}
    SetErrorLevel 0
SectionEnd

Section Uninstall
    !insertmacro RemoveProgram
    Delete "$INSTDIR\uninstall.exe"
    RMDir $INSTDIR
    Delete "$SMPROGRAMS\OncoDesk.lnk"
    DeleteRegKey HKLM "${KEY}"
SectionEnd
